"""Any valid settings and any actions keep observations in their spaces and rewards finite."""

import re
import typing

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st

from radar_envs import TASKS
from radar_envs.simulator import TeamSimulator

# These set the amount of work or take several forms. The rest range over all that they allow.
CHOSEN = {
    "threads": st.integers(1, 2),
    "n_epochs": st.integers(1, 3),
    "epoch_s": st.sampled_from([2, 4, 10]),
    "step_s": st.sampled_from([0.1, 0.5, 2]),
    "n_nodes": st.integers(1, 8),
    "region_km": st.floats(1, 12),
    "target_density_per_km2": st.floats(0, 1),
    "false_alarms_per_scan": st.floats(0, 20),
    "latency_median_s": st.floats(0.01, 20),
    "subarrays": st.sampled_from([2, 3, 8, 16, 48]),
    "site": st.sampled_from(["random", "NW", "S"]) | st.tuples(*[st.floats(-7000, 7000)] * 2),
    "scnr_db": st.floats(-60, 60) | st.tuples(st.floats(-60, 0), st.floats(0, 60)),
}
ALWAYS = ("n_epochs", "epoch_s", "n_nodes")
STEPS = 40


def values_of(field):
    """A strategy from the field's own type and bounds, or None for files and nested models."""
    kinds = typing.get_args(field.annotation) or (field.annotation,)
    if typing.get_origin(field.annotation) is typing.Literal:
        return st.sampled_from(kinds)
    if field.annotation is bool:
        return st.booleans()
    if typing.get_origin(field.annotation) is tuple or not {int, float} & set(kinds):
        return None
    bounds = {key: getattr(b, key) for b in field.metadata for key in b.__slots__}
    usual = abs(field.default or 1)
    low = bounds.get("ge", bounds["gt"] + 1e-3 if "gt" in bounds else -3 * usual)
    if float in kinds:
        return st.floats(low, bounds.get("le", bounds.get("lt", 100 * usual)))
    return st.integers(int(low), min(bounds.get("le", np.inf), 2 * usual + 2))


def settings_of(task):
    fields = type(task.configure()).model_fields
    values = {name: CHOSEN.get(name, values_of(field)) for name, field in fields.items()}
    values = {name: strategy for name, strategy in values.items() if strategy is not None}
    names = st.lists(st.sampled_from(list(values)), max_size=8)
    always = [name for name in ALWAYS if name in fields]
    return names.flatmap(lambda some: st.fixed_dictionaries({n: values[n] for n in always + some}))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
@settings(max_examples=80, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(data=st.data(), seed=st.integers(0, 2**64), radar_share=st.floats(0, 1))
def test_valid_settings_and_random_actions(task, data, seed, radar_share):
    try:
        config = task.configure(**data.draw(settings_of(task)))
    except ValueError:
        reject()
    try:
        simulator = task.build(2, **dict(config))
    except ValueError as error:  # what only the terrain or the sizes together can show
        assert re.search("platform_height_m|limit", str(error))
        reject()
    simulator.reset([seed, seed + 1])
    rng = np.random.default_rng(seed)
    for _ in range(STEPS):
        draws = rng.random((2, *simulator.action_space.shape))
        choices = simulator.action_space
        if isinstance(choices, spaces.MultiDiscrete):
            simulator.step(np.floor(draws * choices.nvec).astype(int))
        else:
            simulator.step(
                3 * draws - 1.5 if isinstance(choices, spaces.Box) else draws < radar_share
            )
        if isinstance(simulator, TeamSimulator):
            space = simulator.agent_observation_space
            assert all(row in space for row in simulator.observe_agents().reshape(-1, *space.shape))
            assert np.isfinite(simulator.agent_rewards()).all()
        assert all(row in simulator.observation_space for row in simulator.observe())
        assert np.isfinite(simulator.reward()).all()
        assert all(np.isfinite(term).all() for term in simulator.info().values())
        if (ended := simulator.terminated | simulator.truncated).any():
            simulator.next_episode(ended)
