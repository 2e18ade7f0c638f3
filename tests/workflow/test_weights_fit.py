import pytest

from radar_baselines import load_policy
from radar_baselines.catalog import shipped_weights
from radar_baselines.learning.weights import load_weights, save_weights
from radar_envs import evaluate

LOCALIZATION, SEARCH = "radar/StapLocalization-v0", "radar/StapSearch-v0"
NETWORK = "radar/QuietTracking-v0"
BRIEF = {"n_epochs": 1, "epoch_s": 2}


@pytest.mark.parametrize(
    ("task", "name", "setting", "value"),
    [
        (LOCALIZATION, "ppo", "snapshots", 20),
        (LOCALIZATION, "ppo", "scnr_db", 0),
        (LOCALIZATION, "ppo", "covariance", "known"),
        (LOCALIZATION, "cnn", "snapshots", 20),
        (LOCALIZATION, "posterior-net", "subarrays", 8),
        (LOCALIZATION, shipped_weights(LOCALIZATION, "cnn"), "scnr_db", 10),
        (SEARCH, "ppo", "subarrays", 8),
        (NETWORK, "ppo", "step_s", 1.0),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_all_weights_refuse_what_changes_the_meaning_of_their_inputs(task, name, setting, value):
    with pytest.raises(ValueError, match=f"trained for {setting}=.*radar-envs train.*{setting}="):
        evaluate(load_policy(name, task), task, 1, **{setting: value})


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        (LOCALIZATION, {"site": "E", "scnr_db": 18}),
        (NETWORK, {"n_nodes": 7, "latency_median_s": 1, "target_density_per_km2": 0.1, **BRIEF}),
    ],
)
def test_weights_play_other_worlds(task, settings):
    assert evaluate(load_policy("ppo", task), task, 2, **settings)["return"].mean < 0


def test_a_mismatch_can_be_studied_on_purpose():
    policy = load_policy("ppo", LOCALIZATION, transfer=True)
    mismatched = evaluate(policy, LOCALIZATION, 10, snapshots=20)["error_m"].mean
    assert mismatched > 2 * evaluate(policy, LOCALIZATION, 10)["error_m"].mean


@pytest.mark.parametrize(
    ("trained_on", "name", "task"), [(LOCALIZATION, "cnn", SEARCH), (NETWORK, "ppo", SEARCH)]
)
def test_weights_refuse_a_task_of_another_kind(trained_on, name, task):
    with pytest.raises(ValueError, match="cannot play"):
        load_policy(shipped_weights(trained_on, name), task)


def test_a_weights_file_cannot_name_a_module_to_import(tmp_path):
    arrays, about = load_weights(shipped_weights(NETWORK, "ppo"))
    save_weights(path := tmp_path / "w.safetensors", arrays, about | {"task": f"json:{NETWORK}"})
    with pytest.raises(ValueError, match="not registered"):
        load_policy(path, NETWORK)
