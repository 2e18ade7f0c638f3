import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import log_softmax

import radar_envs
from radar_baselines import load_policy
from radar_baselines.learning.checkpoints import Checkpoint
from radar_baselines.learning.weights import load_weights
from radar_baselines.mappo.inputs import Reader
from radar_baselines.mappo.learner import generalised_advantages, without_shared_luck
from radar_baselines.mappo.optimiser import Soap
from radar_baselines.mappo.policy import GraphActor
from radar_baselines.mappo.recipe import find_recipe
from radar_baselines.mappo.training import plan_seeds, train
from radar_envs import evaluate
from radar_envs.network.layout import N_NODE_ENTRIES, Observation, TrackState, split_state
from radar_envs.policy import observations_for
from radar_envs.tasks import find_task

TASK = find_task("radar/QuietTracking-v0")
POLICIES = ("mappo", "mappo-central")
EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = {"n_nodes": 4, "region_km": 5, "n_epochs": 1, "epoch_s": 5, "threads": 1}


def brief(policy="mappo", task=TASK, **changes):
    short = {"steps": 600, "n_worlds": 4, "twins": 2, "rollout_steps": 6, "warm_up_steps": 4}
    short |= {"memory_steps": (), "minibatches": 4}
    return find_recipe(task, policy).changed(**{**short, "settings": SMALL, **changes})


def started(policy, **changes):
    (plan,) = plan_seeds(TASK, brief(policy, **changes), [0], {}, policy)
    return plan, plan.start(Checkpoint(), "cpu")


def played(policy, n_worlds=3, **settings):
    """What the policy sees of some worlds in which every node has been radiating."""
    simulator = TASK.build(n_worlds, **SMALL | settings)
    simulator.reset(range(n_worlds))
    for _ in range(4):
        simulator.step(np.ones((n_worlds, simulator.config.node_slots), int))
    policy.reset(simulator.config, [np.random.default_rng(world) for world in range(n_worlds)])
    return observations_for(policy, simulator)


def exported(plan, learner, folder):
    plan.write_model(Checkpoint([], *learner.snapshot()), folder)
    return load_policy(folder, TASK)


@pytest.fixture(params=POLICIES)
def barely_trained(request, tmp_path):
    plan, learner = started(request.param, observed_tracks=3, observed_neighbours=2)
    learner.advance()
    return exported(plan, learner, tmp_path)


def test_advantages_are_discounted_sums_of_surprises():
    rewards, values = torch.randn(7, 3), torch.randn(8, 3)
    surprises = rewards + 0.9 * values[1:] - values[:-1]
    expected = [sum(0.63**k * surprises[t + k] for k in range(7 - t)) for t in range(7)]
    found = generalised_advantages(rewards, values[:-1], values[-1], 0.9, 0.7)
    torch.testing.assert_close(found, torch.stack(expected))


def test_twins_remove_shared_luck_and_keep_what_an_action_earned():
    torch.manual_seed(0)
    luck, earned = 3 * torch.randn(100, 50, 1, 10), torch.randn(100, 50, 4, 10)
    left = without_shared_luck((luck + earned).flatten(1, 2), 4)
    assert (left * earned.flatten(1, 2)).mean() == pytest.approx(1, abs=0.02)
    # 1, plus the error of the best linear guess at the luck from three noisy twins.
    assert left.var() == pytest.approx(1 + 1 / (1 / 9 + 3), rel=0.03)


def test_soap_fits_correlated_inputs_faster_than_adam():
    torch.manual_seed(0)
    mixing = torch.logspace(0, -1.5, 12)[:, None] * torch.linalg.qr(torch.randn(12, 12)).Q
    truth = torch.randn(12, 12)
    ours, adams = (torch.zeros(12, 12, requires_grad=True) for _ in range(2))
    soap, adam = Soap(), torch.optim.Adam([adams])
    for rate in np.linspace(0.1, 0, 500):
        inputs = torch.randn(32, 12) @ mixing
        sum((inputs @ (each - truth)).square().mean() for each in (ours, adams)).backward()
        soap.step({"weight": ours}, rate)
        adam.param_groups[0]["lr"] = rate
        adam.step()
        adam.zero_grad()
    assert (ours - truth).norm() < 0.5 * (adams - truth).norm()


@pytest.mark.parametrize("policy", POLICIES)
def test_numpy_plays_what_torch_learned(policy, tmp_path):
    plan, learner = started(policy, observed_tracks=3, observed_neighbours=2, node_counts=(4, 6))
    learner.advance()
    worlds = learner._batches[1]
    with torch.no_grad():
        learner._weights["actions"].normal_()
        expected = learner._judge(worlds.inputs)[0].movedim(0, -1)
    actor, simulator = exported(plan, learner, tmp_path), worlds._envs.simulator
    actor.reset(simulator.config, [])
    logits = actor.logits(observations_for(actor, simulator))
    assert expected.shape == (4, 6, 2)
    np.testing.assert_allclose(log_softmax(logits, axis=-1), expected, atol=1e-4)


def test_play_remembers_what_training_did_since_the_episode_began(tmp_path):
    plan, learner = started("mappo", memory_steps=(1, 3))
    learner.advance()
    actor, worlds = exported(plan, learner, tmp_path), learner._batches[0]
    simulator, actions = worlds._envs.simulator, torch.ones(4, 4, dtype=torch.long)
    while not worlds._ended[0]:
        worlds.step(actions)
    actor.reset(simulator.config, [])
    for _ in range(5):
        logits = actor.logits(observations_for(actor, simulator))[0]
        expected = learner._judge(worlds.inputs)[0].detach()[:, 0].T
        np.testing.assert_allclose(log_softmax(logits, axis=-1), expected, atol=1e-6)
        worlds.step(actions)
    seen = observations_for(actor, simulator)
    assert (actor.logits(seen) != actor.logits(seen)).all()


def test_a_choice_reads_its_own_past_and_the_rows_beside_it():
    recipe = brief(choice_memory_steps=(1, 4), choice_span=1)
    reader = Reader(np, recipe, 0, 1, np.ones(1), 0, 1)
    rows, means = np.random.default_rng(0).random((3, 5, 2)), []
    for now in rows:
        inputs = {"choices": now}
        means = reader.remember(inputs, means)
    slow = rows[1] / 4 + rows[0] * 3 / 16
    expected = [rows[2], rows[1], slow, rows[2][[4, 0, 1, 2, 3]], rows[2][[1, 2, 3, 4, 0]]]
    np.testing.assert_allclose(inputs["choices"], np.hstack(expected))


def test_a_track_counts_as_watched_inside_a_radiating_neighbours_disc():
    places = [[4, 5], [6.5, 5]]
    simulator = TASK.build(8, node_positions_km=places, observed_tracks=8, observed_neighbours=1)
    simulator.reset(range(8))
    for _ in range(4):
        simulator.step(np.ones((8, 2), int))
    reader = Reader(np, brief(observed_tracks=8, observed_neighbours=1), 23, 2, None, 0, 1)
    tracks = reader.split_view(seen := simulator.observe_agents()).tracks[:, 0]
    present = tracks[..., TrackState.PRESENT] > 0
    east_km, north_km = 5 * (tracks[present][:, [TrackState.EAST, TrackState.NORTH]].T - 0.5)
    inside = np.hypot(east_km - 2.5, north_km) < 2.5
    assert 0 < inside.sum() < len(inside)
    watched = reader.own_view(seen)["track_rows"][:, 0, :, -3][present] > -2
    np.testing.assert_array_equal(watched, inside)


def test_a_world_is_played_alike_in_any_batch_and_in_any_order_of_nodes(barely_trained):
    seen = played(barely_trained, n_nodes=7)
    logits = barely_trained.logits(seen)
    np.testing.assert_array_equal(barely_trained.logits(seen[1:2]), logits[1:2])
    nodes = split_state(seen, 7).nodes if barely_trained.central else seen
    nodes[:] = nodes[:, ::-1].copy()
    np.testing.assert_allclose(barely_trained.logits(seen), logits[:, ::-1], atol=1e-6)


def test_only_the_central_policy_hears_of_other_nodes(barely_trained):
    seen = played(barely_trained)
    before = barely_trained.logits(seen)
    nodes = split_state(seen, 4).nodes if barely_trained.central else seen
    nodes[:, 1:, 1:N_NODE_ENTRIES] = 0.9
    assert (barely_trained.logits(seen)[:, 0] != before[:, 0]).any() == barely_trained.central


def test_a_blind_policy_reads_only_its_chosen_entries(tmp_path):
    chosen = [Observation.LAST_MODE, Observation.EPOCH_PHASE]
    train(TASK, tmp_path, recipe=brief(entries=chosen, observed_tracks=0, observed_neighbours=0))
    policy = load_policy(tmp_path, TASK)
    seen = played(policy)
    for entry in range(N_NODE_ENTRIES):
        changed = np.where(np.arange(N_NODE_ENTRIES) == entry, np.float32(0.123), seen)
        assert (policy.logits(changed) != policy.logits(seen)).any() == (entry in chosen)


def test_sampled_actions_follow_their_softmax(tmp_path):
    train(TASK, tmp_path, recipe=brief(sample_actions=True))
    arrays, about = load_weights(tmp_path / "seed-0/weights.safetensors")
    arrays["actions"] *= 0
    arrays["actions"][-1] = np.log([0.2, 0.8])
    share = evaluate(GraphActor(arrays, about), TASK, 30, **SMALL)["radar_share"]
    assert share.mean == pytest.approx(0.8, abs=0.04)


def test_twins_share_their_worlds_and_runs_of_them_keep_their_own_clocks():
    _, learner = started("mappo-central")
    nodes, _, phase = split_state(learner._batches[0]._envs.state(), 4)
    places = nodes[..., N_NODE_ENTRIES : N_NODE_ENTRIES + 2]
    np.testing.assert_array_equal(places[0::2], places[1::2])
    assert (places[0] != places[2]).all()
    assert phase[0] == phase[1] != phase[2] == phase[3]


def test_the_last_step_of_an_episode_pays_its_own_cost():
    _, learner = started("mappo", costs={"radar": 1.0})
    for _ in range(12):
        rewards, _ = learner._batches[0]._step(torch.ones(4, 4, dtype=torch.long))
        assert (rewards == -1).all()


@pytest.mark.parametrize("policy", POLICIES)
def test_an_update_keeps_every_tensor_on_its_device(policy, monkeypatch):
    """The meta device holds no values, so it refuses a mix of devices and any read by the host."""
    _, learner = started(policy, observed_tracks=2, observed_neighbours=2, memory_steps=[3])
    worlds = learner._batches[0]
    reader = worlds.reader
    on_meta = {name: getattr(reader, name).to("meta") for name in ("radii", "mean", "gain")}
    worlds.reader = type(reader)(**vars(reader) | on_meta)
    worlds._device, worlds._mean_reward = "meta", worlds._mean_reward.to("meta")
    monkeypatch.setattr(torch.Tensor, "cpu", lambda actions: torch.zeros(actions.shape).long())
    worlds._ended, worlds._means = worlds._ended.to("meta"), []
    worlds._look(torch.zeros(4, 4, device="meta"))
    assert learner._learn_from(worlds)["entropy"].is_meta
    assert all(weight.is_meta for weight in learner._weights.values())


@pytest.mark.parametrize("policy", POLICIES)
def test_it_learns_a_users_own_reward_among_empty_slots(policy, tmp_path):
    radar_envs.register_task(
        name := f"tests/Still-{policy}-v0", TASK.id, reward=lambda info: -info["radar"]
    )
    task = radar_envs.TASKS.pop(name)
    settings = SMALL | {"poisson_nodes": True}
    recipe = brief(policy, task, steps=6000, settings=settings)
    (run,) = train(task, tmp_path, policy=policy, recipe=recipe)
    first, *_, last = run.curve["reward_per_step"]
    assert first == pytest.approx(-0.5, abs=0.15)
    assert last > -0.2
    assert evaluate(load_policy(tmp_path, task), task, 3, **settings)["radar_share"].mean == 0


def test_it_reads_a_users_own_observation(tmp_path):
    own = radar_envs.CustomObservation(
        lambda seen: seen[..., :6].reshape(*seen.shape[:2], 2, 3), 0, 1
    )
    radar_envs.register_task("tests/Narrow-v0", TASK.id, observation=own)
    task = radar_envs.TASKS.pop("tests/Narrow-v0")
    train(task, tmp_path, recipe=brief(task=task))
    assert np.isfinite(evaluate(load_policy(tmp_path, task), task, 2, **SMALL)["return"].mean)
    with pytest.raises(ValueError, match=r"shape \(2, 3\)"):
        evaluate(load_policy(tmp_path, TASK), TASK, 2, **SMALL)


def test_a_scenario_of_placed_nodes_trains_at_its_own_size(tmp_path):
    scenario = {"node_positions_km": [[1, 1], [1, 1], [4, 2], [2, 4]]}
    scenario["coverage_radius_km"] = [1, 2, 3, 2]
    recipe = brief("mappo-central", node_counts=(4, 8))
    (run,) = train(TASK, tmp_path, policy="mappo-central", recipe=recipe, settings=scenario)
    assert run.training["node_counts"] == []
    assert np.isfinite(run.curve).all(axis=None)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"gama": 0.9}, "did you mean 'gamma'"),
        ({"gamma": 1.5}, "gamma=1.5"),
        ({"n_worlds": 5}, "multiple of twins"),
        ({"costs": {"cost": 1}}, "costs names 'cost'"),
        ({"entries": [Observation.EPOCH_PHASE, 99]}, "entry 99"),
    ],
)
def test_a_bad_recipe_is_refused_by_name(changes, cause):
    with pytest.raises(ValueError, match=cause):
        started("mappo", **changes)


def test_a_run_moved_to_another_device_keeps_its_model_and_gets_fresh_worlds():
    plan, learner = started("mappo")
    curve = [learner.advance()]
    model, _ = learner.snapshot()
    moved = plan.start(Checkpoint(curve, model, b"tensors of a GPU", device="a GPU"), "cpu")
    torch.testing.assert_close(moved._weights, learner._weights, rtol=0, atol=0)
    assert (moved._batches[0].reader.gain == learner._batches[0].reader.gain).all()
    assert moved.advance()["samples"] == 2 * curve[0]["samples"]


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_asking_for_a_missing_gpu_leaves_no_folder(tmp_path):
    with pytest.raises((ValueError, ModuleNotFoundError), match="cuda"):
        train(TASK, tmp_path / "run", device="cuda")
    assert not (tmp_path / "run").exists()


def test_a_task_without_nodes_is_refused(tmp_path):
    with pytest.raises(ValueError, match="has none; try ppo"):
        train("radar/StapSearch-v0", tmp_path)


def test_the_example_to_copy_learns_to_beat_a_coin():
    main = runpy.run_path(str(EXAMPLES / "train_mappo.py"))["main"]
    learned, coin = (
        evaluate(policy, TASK, 8, workers=1, n_epochs=1)["return"].mean
        for policy in (main(300_000), load_policy("random-80", TASK, share=0.5))
    )
    assert learned > coin


def test_two_demos_begun_in_one_second_get_folders_of_their_own(tmp_path, monkeypatch):
    folders = []

    def stop(task, out, steps):
        folders.append(out)
        raise KeyboardInterrupt

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["demo.py"])
    monkeypatch.setattr("radar_baselines.mappo.training.train", stop)
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            runpy.run_path(str(EXAMPLES / "demo.py"))
    assert len(set(folders)) == 3


def test_the_shipped_weights_beat_static_cover_without_torch():
    script = f"""
import sys
sys.modules["torch"] = None
from radar_baselines import load_policy
from radar_envs import evaluate
for name in ("static-cover", "mappo", "mappo-central"):
    scores = evaluate(load_policy(name, {TASK.id!r}), {TASK.id!r}, 12, workers=1, n_epochs=2)
    print(scores["return"].mean)
"""
    cover, *learned = map(float, subprocess.check_output([sys.executable, "-c", script]).split())
    assert min(learned) > cover
