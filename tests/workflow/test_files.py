import json

import pytest

from radar_envs.runs.files import atomic_output, read_json, write_json


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_output(path, overwrite=True) as partial:
        partial.write_text("ne")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_file_that_appears_during_the_write_is_kept(tmp_path):
    path = tmp_path / "deep" / "a.txt"
    with pytest.raises(FileExistsError, match=r"a\.txt"), atomic_output(path) as partial:
        partial.write_text("mine")
        path.write_text("theirs")
    assert path.read_text() == "theirs"


def test_json_checks_its_kind_and_version(tmp_path):
    path = tmp_path / "a.json"
    write_json(path, "scores", 2, {"x": 1})
    assert read_json(path, "scores", 2)["x"] == 1
    assert json.loads(path.read_text())["package_version"]
    with pytest.raises(FileExistsError):
        write_json(path, "scores", 2, {"x": 2})
    with pytest.raises(ValueError, match="format version 2"):
        read_json(path, "scores", 1)
    with pytest.raises(ValueError, match="not a radar-envs job file"):
        read_json(path, "job", 2)
    path.write_text("{")
    with pytest.raises(ValueError, match="not valid JSON"):
        read_json(path, "scores", 2)
