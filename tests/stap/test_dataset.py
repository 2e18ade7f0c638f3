"""Labelled tensors, in memory and on disk."""

import numpy as np
import pytest

from radar_envs.seeding import Purpose
from radar_envs.stap import dataset, labelled_tensors, read_dataset, write_dataset


def assert_equal(first, second):
    for one, other in zip(first, second, strict=True):
        np.testing.assert_array_equal(one, other)


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(dataset, "_BATCH_BYTES", 500_000)


def test_labels_describe_their_tensors():
    data = labelled_tensors(200, site="N")
    cells = data.tensors.mean(axis=3).reshape(200, -1).argmax(axis=1) % 26
    np.testing.assert_allclose(cells / 12.5 - 1, data.actions[:, 1], atol=0.06)
    north_m, west_m, up_m = data.positions_m.T
    np.testing.assert_allclose(
        np.degrees(np.arctan2(-west_m, north_m)), 25 + 5 * data.actions[:, 1], 1e-5
    )
    ranges_m = np.linalg.norm(data.positions_m, axis=1)
    np.testing.assert_allclose(ranges_m, 13_861 + 75 * data.actions[:, 0], atol=1)
    np.testing.assert_allclose(up_m, -1015, atol=32)


def test_an_example_depends_only_on_its_seed_purpose_and_index(small_chunks):
    whole = labelled_tensors(40, site="random")
    assert_equal(
        [each[25:] for each in whole], labelled_tensors(15, first=25, site="random", threads=2)
    )
    for other in (labelled_tensors(40, 1), labelled_tensors(40, purpose=Purpose.EVALUATION)):
        assert not np.isin(other.actions, whole.actions).any()


def test_an_interrupted_dataset_resumes(tmp_path, small_chunks, monkeypatch):
    made, make = [], dataset._chunk

    def failing(*arguments):
        made.append(arguments[-1])
        if len(made) == 3:
            raise KeyboardInterrupt
        return make(*arguments)

    monkeypatch.setattr(dataset, "_chunk", failing)
    with pytest.raises(KeyboardInterrupt):
        write_dataset(tmp_path, 50, 3, workers=1, scnr_db=5)
    assert not list(tmp_path.glob("*.npy"))
    with pytest.raises(FileExistsError, match="other settings"):
        write_dataset(tmp_path, 50, 3, workers=1, scnr_db=6)
    write_dataset(tmp_path, 50, 3, workers=1, scnr_db=5)
    assert len(made) == len(set(made)) + 1
    data, settings = read_dataset(tmp_path)
    assert_equal(data, labelled_tensors(50, 3, **settings))
    with pytest.raises(FileExistsError, match="finished"):
        write_dataset(tmp_path, 50, 3, workers=1, scnr_db=5)


def test_limits_are_refused_before_any_work(tmp_path):
    with pytest.raises(ValueError, match="stream them to disk"):
        labelled_tensors(10**8)
    with pytest.raises(ValueError, match="GiB free"):
        write_dataset(tmp_path / "new", 10**12)
    assert not list(tmp_path.iterdir())
