import logging
import sys

import pytest

from radar_baselines.cli import main


@pytest.fixture(scope="session")
def scheduler():
    """The address of a real Dask cluster of two processes, with every listener on the loopback."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.ERROR,
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a `radar-envs` command in an empty folder, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(command, status=0):
        with pytest.raises(SystemExit) as exit:
            main(command.split())
        printed = capsys.readouterr()
        assert exit.value.code == status, printed.err
        return printed

    return run
