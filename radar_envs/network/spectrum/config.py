"""The settings of radars that share channels. The task's page gives each default's reason."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from radar_envs.network.config import MAX_CLASSES
from radar_envs.network.watch.config import (
    WATCH_CLASSES,
    WatchClass,
    WatchSettings,
    as_fields,
    with_default,
)

MAX_CHANNELS = 64
MAX_SHARING_NODES = 1000

USUAL_JAMMERS = ("barrage", "sweep", "markov", "follower")
# No baseline was trained or tuned against the last.
JAMMER_KINDS = (*USUAL_JAMMERS, "ambush")

_RADIO_SILENT = tuple(
    kind.model_copy(update={"signal_shares": (1.0, 0.0, 0.0, 0.0)}) for kind in WATCH_CLASSES
)


class SpectrumSettings(WatchSettings):
    target_classes: tuple[Annotated[WatchClass, BeforeValidator(as_fields)], ...] = Field(
        _RADIO_SILENT, min_length=1, max_length=MAX_CLASSES, description="The true classes."
    )
    step_s: float = with_default("step_s", 2.0)
    radar_price_m: float = Field(0.0, ge=0, description="Cost of every node radiating at once.")
    radar_sidelobe_gain_db: float = with_default(
        "radar_sidelobe_gain_db", -15.0, "Gain towards jammers, other radars and interceptors."
    )
    n_channels: int = Field(
        10, ge=1, le=MAX_CHANNELS, description="Each is as wide as a radar's band."
    )
    n_jammers: int = Field(3, ge=0, le=64, description="At places that the network does not know.")
    jammers: str | tuple[str, ...] = Field(
        "scripted",
        description='"scripted" for the usual kinds, "agents" for a team, or kinds by name.',
    )
    jammer_power_w: float = Field(
        3000.0, gt=0, le=1e9, description="Each one's EIRP, shared between its channels."
    )
    jammer_channels: int = Field(
        3, ge=1, le=MAX_CHANNELS, description="The most that one jammer covers at once."
    )
    jammer_height_m: float = Field(100.0, ge=1, le=20_000, description="Above the ground.")

    @property
    def jammer_kinds(self) -> tuple[str, ...]:
        """Those that an episode draws from. Agents have none."""
        if isinstance(self.jammers, str):
            return {"agents": (), "scripted": USUAL_JAMMERS}.get(self.jammers, (self.jammers,))
        return self.jammers

    @field_validator("jammers")
    @classmethod
    def _are_known(cls, jammers: Any) -> Any:
        named = (jammers,) if isinstance(jammers, str) else jammers
        if jammers not in ("scripted", "agents") and not (
            named and set(named) <= set(JAMMER_KINDS)
        ):
            unknown = next((kind for kind in named if kind not in JAMMER_KINDS), "")
            raise ValueError(
                f"unknown kind of jammer '{unknown}'; give 'scripted', 'agents',"
                f" or any of {', '.join(JAMMER_KINDS)}"
            )
        return jammers

    @model_validator(mode="after")
    def _can_share(self) -> Self:
        if self.jammers == "agents" and not self.n_jammers:
            raise ValueError("jammers='agents' needs n_jammers above 0")
        if len(self.power_levels) > 1:
            raise ValueError("an action chooses a channel here, so power_levels takes one level")
        if self.n_nodes > MAX_SHARING_NODES:
            raise ValueError(
                f"{self.n_nodes:,} nodes (n_nodes) is past the limit of {MAX_SHARING_NODES:,}"
                " that share channels"
            )
        return self
