"""Where one seed's training stands, as a file that it resumes from."""

import json
import math
import pickle
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import safetensors.numpy

from radar_baselines.learning.weights import load_weights
from radar_envs.runs.files import atomic_output, check_format, format_header

Row = dict[str, float]

_FORMAT = ("checkpoint", 2)
_PARTS = ("model", "worlds")


@dataclass(frozen=True)
class Checkpoint:
    """What a learner needs to go on, and what it has cost so far.

    Attributes:
        curve: Rows of `Run.curve`.
        model: The network and its optimiser, in the learner's own format.
        worlds: The pickled environment. Where there is none, the learner starts fresh worlds.
        cpu_s: NaN where part of the training went untimed.
    """

    curve: list[Row] = field(default_factory=list)
    model: bytes = b""
    worlds: bytes = b""
    wall_s: float = 0.0
    cpu_s: float = 0.0
    device: str = ""

    @property
    def samples(self) -> int:
        return int(self.curve[-1]["samples"]) if self.curve else 0

    def save(self, folder: Path, name: str) -> None:
        record = {key: value for key, value in vars(self).items() if key not in _PARTS}
        with (
            atomic_output(folder / f"{name}.zip", overwrite=True) as partial,
            zipfile.ZipFile(partial, "w") as file,
        ):
            file.writestr("record", json.dumps({**format_header(*_FORMAT), "state": record}))
            for part in _PARTS:
                file.writestr(part, getattr(self, part))

    @classmethod
    def load(cls, folder: Path, name: str) -> "Checkpoint":
        """The checkpoint saved under that name, or else the one that training begins from."""
        for suffix, read in _READERS.items():
            if (path := folder / f"{name}{suffix}").exists():
                return read(path)
        return cls()


def _read(path: Path) -> Checkpoint:
    with zipfile.ZipFile(path) as file:
        record = json.loads(file.read("record"))
        check_format(record, *_FORMAT, path)
        return Checkpoint(**record["state"], model=file.read("model"), worlds=file.read("worlds"))


def _read_ppo_version_1(path: Path) -> Checkpoint:
    """Its worlds are pickles of simulator classes that no longer exist, so they stay unopened."""
    saved = pickle.loads(path.read_bytes())
    check_format(saved, "checkpoint", 1, path)
    state, columns = saved["state"], ("samples", "return", "reward_per_step")
    curve = [dict(zip(columns, row, strict=True)) for row in state["curve"]]
    return Checkpoint(curve, state["model"], b"", state["wall_s"], math.nan, state["device"])


def _read_fit_version_1(path: Path) -> Checkpoint:
    arrays, _ = load_weights(path)
    rows, wall_s = arrays.pop("curve").tolist(), float(arrays.pop("wall_s"))
    curve = [{"samples": int(samples), "error_m": error_m} for samples, error_m in rows]
    return Checkpoint(curve, safetensors.numpy.save(arrays), b"", wall_s, math.nan)


_READERS = {".zip": _read, ".checkpoint": _read_ppo_version_1, ".safetensors": _read_fit_version_1}
