"""The base of every task's settings, and the limits that all tasks share."""

import difflib
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

MAX_WORLDS = 65_536
MAX_BATCH_BYTES = 16 * 2**30


class UnknownSetting(ValueError, TypeError):
    """Also a `TypeError` in Python's own words, which is how TorchRL probes for keywords."""


class Keywords(BaseModel):
    """Checked keywords that cannot change, with errors that name the one at fault."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, **keywords: Any) -> Self:
        """Build the settings, or raise a `ValueError` that names each keyword at fault."""
        try:
            return cls(**keywords)
        except ValidationError as error:
            faults = error.errors()
            unknown = any(fault["type"] == "extra_forbidden" for fault in faults)
            kind = UnknownSetting if unknown else ValueError
            raise kind("; ".join(map(cls._explain, faults))) from None

    @classmethod
    def _explain(cls, fault: Any) -> str:
        name = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            near = difflib.get_close_matches(name, cls.model_fields, n=1)
            hint = f" (did you mean '{near[0]}'?)" if near else ""
            return f"unknown setting '{name}'{hint}: unexpected keyword argument '{name}'"
        cause = fault["msg"].removeprefix("Value error, ")
        return f"{name}={fault['input']!r}: {cause}" if name else cause


class Settings(Keywords):
    """A task's keywords: flat, JSON-serialisable, and with the unit in the name."""

    threads: int = Field(1, ge=1, le=256, description="Threads that share a batch of worlds.")


class FixedSettings:
    """An attribute that is set once. Having no `__get__`, it is read as fast as a plain one."""

    def __set__(self, owner: object, config: Settings) -> None:
        if vars(owner).setdefault("config", config) is not config:
            raise AttributeError("settings are fixed once made: make a new environment")


def check_batch_size(n_worlds: int, world_bytes: float) -> None:
    """Refuse a batch past the stated limits, before anything is allocated."""
    needed_bytes = n_worlds * world_bytes
    if n_worlds < 1:
        raise ValueError(f"a batch needs at least one world, not {n_worlds}")
    if n_worlds > MAX_WORLDS or needed_bytes > MAX_BATCH_BYTES:
        raise ValueError(
            f"{n_worlds:,} world(s) with these settings need about {needed_bytes / 2**30:,.1f} GiB;"
            f" the limits are {MAX_WORLDS:,} worlds and {MAX_BATCH_BYTES // 2**30} GiB a batch"
        )
