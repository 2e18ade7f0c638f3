import subprocess
import sys

import pytest

from radar_envs.runs.jobs import Job


def interrupted_job(folder, settings):
    def square(item):
        if item == 2:
            raise KeyboardInterrupt
        return {"square": item**2}

    with pytest.raises(KeyboardInterrupt):
        Job(folder, settings).map("squares", square, range(4))


def test_a_resumed_job_does_only_what_is_left(tmp_path):
    interrupted_job(tmp_path, {"n": 4})
    done = []
    job = Job(tmp_path, {"n": 4})
    pieces = job.map("squares", lambda item: done.append(item) or {"square": item**2}, range(4))
    assert done == [2, 3]
    assert [piece["square"] for piece in pieces] == [0, 1, 4, 9]
    with job.output("sum.txt") as path:
        path.write_text("14")
    job.finish()
    assert {path.name for path in tmp_path.iterdir()} == {"job.json", "sum.txt"}
    with pytest.raises(FileExistsError, match="finished results"):
        Job(tmp_path, {"n": 4})


def test_other_settings_are_refused_by_name(tmp_path):
    interrupted_job(tmp_path, {"config": {"n": 4, "m": 1}})
    with pytest.raises(FileExistsError, match=r"\(n was 4 and is now 5\)"):
        Job(tmp_path, {"config": {"n": 5, "m": 1}})


def test_a_changed_input_file_is_refused(tmp_path):
    flights = tmp_path / "flights.csv"
    flights.write_text("1")
    interrupted_job(tmp_path / "out", {"traffic": flights})
    flights.write_text("2")
    with pytest.raises(FileExistsError, match=r"flights\.csv was"):
        Job(tmp_path / "out", {"traffic": flights})


def test_a_job_that_made_nothing_does_not_block_a_corrected_one(tmp_path):
    Job(tmp_path, {"n": -1})
    assert Job(tmp_path, {"n": 1}).map("x", lambda item: {"x": item}, [7]) == [{"x": 7}]


def test_files_of_others_are_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FileExistsError, match="not empty"):
        Job(tmp_path, {})
    with pytest.raises(FileExistsError, match=r"notes\.txt"):
        Job(tmp_path, {}, outputs=["notes.txt"])
    with pytest.raises(NotADirectoryError):
        Job(tmp_path / "notes.txt", {})
    Job(tmp_path, {}, outputs=["other.txt"])
    with pytest.raises(FileExistsError, match=r"notes\.txt"):
        Job(tmp_path, {}, outputs=["notes.txt"])
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_folder_in_use_is_refused_until_its_job_is_killed(tmp_path):
    script = f"""
from radar_envs.runs.jobs import Job
job = Job({str(tmp_path)!r}, {{"n": 1}})
input("begun")
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as other:
        assert other.stdout.read(5) == b"begun"
        for settings in ({"n": 1}, {"n": 2}):
            with pytest.raises(FileExistsError, match="in use by another command"):
                Job(tmp_path, settings)
        other.kill()
    Job(tmp_path, {"n": 1}).finish()


def test_a_changed_file_under_the_home_folder_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    (tmp_path / "f.csv").write_text("1")
    interrupted_job(tmp_path / "out", {"traffic": "~/f.csv"})
    (tmp_path / "f.csv").write_text("2")
    with pytest.raises(FileExistsError, match=r"f\.csv was"):
        Job(tmp_path / "out", {"traffic": "~/f.csv"})


@pytest.mark.parametrize("tile", ["a.tif", "b.tif"])
def test_a_changed_or_added_tile_is_refused(tile, tmp_path):
    (tmp_path / "a.tif").write_text("1")
    settings = {"settings": {"terrain": str(tmp_path)}}
    interrupted_job(tmp_path / "out", settings)
    (tmp_path / "log.txt").write_text("no tile")
    interrupted_job(tmp_path / "out", settings)
    (tmp_path / tile).write_text("2")
    with pytest.raises(FileExistsError, match=f"{tile} was"):
        Job(tmp_path / "out", settings)


def test_a_record_from_before_a_setting_existed_stands_for_its_default(tmp_path):
    interrupted_job(tmp_path, {"n": 4})
    with pytest.raises(FileExistsError, match="rows was 0 and is now 8"):
        Job(tmp_path, {"n": 4, "rows": 8}, defaults={"rows": 0})
    Job(tmp_path, {"n": 4, "rows": 0}, defaults={"rows": 0})
