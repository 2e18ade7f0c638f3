"""A user's own reward, observation and settings, registered as a task."""

import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from radar_baselines import load_policy
from radar_envs import TASKS, CustomObservation, evaluate

NETWORK, STAP = "radar/QuietTracking-v0", "radar/StapLocalization-v0"
SHORT = {"n_nodes": 3, "region_km": 5, "n_epochs": 1, "epoch_s": 5}


def stepped(task, **settings):
    simulator = task.build(3, **settings)
    simulator.reset([0, 1, 2])
    simulator.step(np.ones((3, *simulator.action_space.shape)))
    return simulator


def test_team_terms_line_up_with_the_nodes_even_when_worlds_and_nodes_are_as_many(register):
    def reward(terms):
        return terms["gospa_m"] * [1, 2, 3] + terms["reward"]

    own = stepped(register("me/Own-v0", NETWORK, reward=reward, **SHORT))
    builtin = stepped(TASKS[NETWORK], **SHORT)
    expected = np.outer(builtin.info()["gospa_m"], [1, 2, 3]) + builtin.agent_rewards()
    np.testing.assert_allclose(own.agent_rewards(), expected, rtol=1e-6)
    np.testing.assert_allclose(own.reward(), expected.mean(axis=1), rtol=1e-6)


def test_a_reward_a_world_goes_to_its_active_nodes_alone(register):
    task = register("me/Own-v0", NETWORK, reward=lambda terms: [5, 6, 7], poisson_nodes=True)
    own = stepped(task, **SHORT)
    assert not own.active_agents().all()
    assert np.array_equal(own.agent_rewards(), own.active_agents() * [[5], [6], [7]])


def test_an_observation_gets_its_space_and_a_variant_inherits(register):
    profile = CustomObservation(lambda tensors: tensors.max(axis=3), 0, 10)
    register("me/Profile-v0", STAP, observation=profile, scnr_db=5)
    task = register("me/Hit-v0", "me/Profile-v0", reward=lambda terms: terms["error_m"] > 50)
    own, builtin = stepped(task), stepped(TASKS[STAP], scnr_db=5)
    assert own.observation_space == gymnasium.spaces.Box(0, 10, (5, 26))
    assert np.array_equal(own.observe(), builtin.observe().max(axis=3))
    assert np.array_equal(own.reward(), builtin.info()["error_m"] > 50)
    assert gymnasium.make(task.id, scnr_db=9).config.scnr_db == 9


def test_baselines_keep_their_observations_and_earn_the_users_reward(register):
    blind = CustomObservation(lambda tensors: np.zeros((len(tensors), 1)), 0, 1)
    task = register("me/Own-v0", STAP, reward=lambda terms: terms["error_m"], observation=blind)
    own = evaluate(load_policy("peak", task), task.id, episodes=5, workers=1)
    builtin = evaluate(load_policy("peak", STAP), STAP, episodes=5, workers=1)
    assert own["return"].mean == pytest.approx(builtin["error_m"].mean)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"n_node": 3}, "unknown setting 'n_node'"),
        ({"reward": lambda terms: np.zeros(7)}, r"reward function returned shape \(7,\)"),
        ({"reward": lambda terms: terms["reward"] * np.nan}, "reward function returned NaN"),
        ({"observation": CustomObservation(np.negative, -np.inf, 0)}, "must be finite"),
        ({"observation": CustomObservation(np.ravel, 0, 1)}, "must keep the leading axes"),
        (
            {"state": CustomObservation(lambda state: state + 9, 0, 1)},
            "outside its `low` and `high`",
        ),
    ],
)
def test_a_users_mistake_is_named(register, changes, message):
    with pytest.raises(ValueError, match=message):
        simulator = stepped(register("me/Own-v0", NETWORK, **changes), **SHORT)
        simulator.reward(), simulator.observe()


def test_a_builtin_task_cannot_be_replaced(register):
    with pytest.raises(ValueError, match="built-in"):
        register(NETWORK, NETWORK, n_nodes=2)


def test_the_command_line_takes_a_task_from_the_users_module(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import radar_envs\n"
        f"radar_envs.register_task('me/Own-v0', '{STAP}', reward=lambda t: 2 * t['error_m'])\n"
    )
    command = ["-m", "radar_baselines", "compare", "mine:me/Own-v0", "--policy", "peak", "--json"]
    done = subprocess.run([sys.executable, *command], cwd=tmp_path, capture_output=True, check=True)
    (metrics,) = (row["metrics"] for row in json.loads(done.stdout))
    assert metrics["return"]["mean"] == pytest.approx(2 * metrics["error_m"]["mean"])


def test_a_task_made_of_lambdas_reaches_a_process_that_never_registered_it(register):
    task = register("me/Own-v0", STAP, reward=lambda terms: terms["error_m"] ** 2)
    code = (
        "import pickle, sys; s = pickle.load(sys.stdin.buffer).build(3); s.reset([0, 1, 2]);"
        "s.step([[1, 1, 1]] * 3); print(s.reward().tolist())"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(task))
    assert json.loads(printed) == stepped(task).reward().tolist()


@pytest.mark.parametrize("page", ["interfaces", "trainers", "extending"])
def test_the_manuals_examples_run(page, register, monkeypatch):
    monkeypatch.setattr("radar_envs.register_task", register)
    text = (Path(__file__).parents[2] / "docs" / f"{page}.md").read_text("utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
    for task in TASKS.values():
        if task.replacements:
            simulator = stepped(task)
            assert np.isfinite(simulator.reward()).all()
            assert simulator.observe()[0] in simulator.observation_space
            assert not task.multi_agent or np.isfinite(simulator.observe_agents()).all()
