"""sb3-contrib's PPO with an LSTM, which gives each node a memory."""

from sb3_contrib import RecurrentPPO

from radar_envs.sb3 import make_vec_env


def main(steps: int = 200_000) -> RecurrentPPO:
    env = make_vec_env("radar/QuietTracking-v0", n_envs=2)
    model = RecurrentPPO(
        "MlpLstmPolicy",
        env,
        n_steps=50,
        batch_size=500,
        n_epochs=4,
        policy_kwargs={"lstm_hidden_size": 32},
        seed=0,
    )
    return model.learn(steps)


if __name__ == "__main__":
    main()
