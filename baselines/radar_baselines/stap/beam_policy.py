"""A Stable-Baselines3 policy for StapTracking: `PPO(BeamPolicy, env)`."""

from typing import Any

from radar_baselines.stap.steering import CLOCKWISE
from radar_envs.extras import needs_extra
from radar_envs.stap.airborne.layout import (
    BEARING_ENTRIES,
    TRACK_ENTRIES,
    AircraftState,
    Bearing,
    TrackingObservation,
    TrackState,
)

with needs_extra("train"):
    import torch
    from stable_baselines3.common.policies import ActorCriticPolicy
    from torch import Tensor, nn

_WIDTH, _MESSAGE, _CRITIC = 16, 6, 48
_ORBIT_LOGIT = 4.0


class BeamPolicy(ActorCriticPolicy):
    """One small network scores every beam, from its unseen vehicles and the tracks that it lights.

    Nothing favours any beam or dwell at first. The course starts out near a clockwise orbit,
    because an aircraft that turns at random soon loses sight of the area.
    """

    def _build_mlp_extractor(self) -> None:
        sizes: Any = self.action_space
        self.mlp_extractor = _Network(*sizes.nvec.tolist())  # type: ignore[assignment]

    def _build(self, lr_schedule: Any) -> None:
        self.ortho_init = False
        super()._build(lr_schedule)
        self.action_net = nn.Identity()
        self.optimizer = self.optimizer_class(
            self.parameters(), **{"lr": lr_schedule(1), **self.optimizer_kwargs}
        )


class _Network(nn.Module):
    """Gives the three choices' logits, and the critic's features."""

    centres: Tensor

    def __init__(self, beams: int, dwells: int, courses: int) -> None:
        super().__init__()
        self.latent_dim_pi, self.latent_dim_vf = beams + dwells + courses, _CRITIC
        self.register_buffer("centres", (2 * torch.arange(beams)[:, None] + 1) / beams - 1, False)
        self.track = _two_layers(TRACK_ENTRIES + 1, _WIDTH, _MESSAGE)
        self.beam = nn.Sequential(nn.Linear(BEARING_ENTRIES + 1 + _MESSAGE, _WIDTH), nn.ReLU())
        self.beam_logit, self.dwell_logits = nn.Linear(_WIDTH, 1), nn.Linear(_WIDTH, dwells)
        self.course_logits = _two_layers(len(AircraftState), _WIDTH, courses)
        self.value_net = nn.ModuleList(
            [
                _two_layers(TRACK_ENTRIES + 1, _WIDTH, _WIDTH),
                nn.Sequential(
                    _two_layers(_WIDTH + 3 + len(AircraftState), _CRITIC, _CRITIC), nn.ReLU()
                ),
            ]
        )
        with torch.no_grad():
            self.beam_logit.weight *= 0.1
            self.course_logits.get_parameter("2.bias")[CLOCKWISE : CLOCKWISE + 2] += _ORBIT_LOGIT

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        return self.forward_actor(observations), self.forward_critic(observations)

    def forward_actor(self, observations: Tensor) -> Tensor:
        bearings, tracks, aircraft = TrackingObservation.split(observations, len(self.centres))
        step = aircraft[:, AircraftState.BEAM_STEP, None, None] * len(self.centres) / 2
        off_beam = (tracks[:, None, :, TrackState.BEAM] - self.centres) * step
        lit = (-2.5 * off_beam.square()).clamp(min=-20).exp() * tracks[
            :, None, :, TrackState.EXISTENCE
        ]
        unseen = bearings[..., Bearing.UNSEEN, None]
        scales = (unseen + 1e-3).log() + 4, (20 * unseen).clamp(max=4)
        inputs = *scales, bearings[..., Bearing.VISIBLE :], lit @ self.track(_track_inputs(tracks))
        hidden = self.beam(torch.cat(inputs, dim=2))
        beam_logits = 3 * self.beam_logit(hidden)[..., 0]
        likely = (beam_logits.detach().softmax(dim=1)[:, None] @ hidden)[:, 0]
        return torch.cat([beam_logits, self.dwell_logits(likely), self.course_logits(aircraft)], 1)

    def forward_critic(self, observations: Tensor) -> Tensor:
        bearings, tracks, aircraft = TrackingObservation.split(observations, len(self.centres))
        each = self.value_net[0](_track_inputs(tracks)) * tracks[..., TrackState.EXISTENCE, None]
        unseen = bearings[..., Bearing.UNSEEN]
        totals = [unseen, unseen * bearings[..., Bearing.DETECTION + 1], unseen.sqrt() / 4]
        return self.value_net[1](
            torch.cat([each.sum(1), torch.stack(totals, 1).sum(2), aircraft], 1)
        )


def _track_inputs(tracks: Tensor) -> Tensor:
    return torch.cat([tracks, 2 * ((tracks[..., TrackState.SPREAD, None] + 0.03).log() + 1.3)], 2)


def _two_layers(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))
