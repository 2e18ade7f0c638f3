"""The suites that we compare with, each driven through its own fastest documented interface."""

import itertools

import numpy as np

from benchmarks.interfaces import parallel
from benchmarks.timing import Workload, on_cores

AGENTS, MOVES, EPISODE_STEPS = 20, 5, 750


def vmas_spread(worlds: int, agents: int = AGENTS, device: str = "cpu") -> Workload:
    import torch
    import vmas

    torch.set_num_threads(1)
    env = vmas.make_env(
        "simple_spread", worlds, n_agents=agents, continuous_actions=False, device=device, seed=0
    )
    actions = itertools.cycle([env.get_random_actions() for _ in range(16)])

    def run() -> int:
        env.step(next(actions))
        return worlds

    return Workload(run)


def mpe2_spread() -> Workload:
    from mpe2 import simple_spread_v4

    env = simple_spread_v4.parallel_env(N=AGENTS, max_cycles=EPISODE_STEPS)
    return parallel(env, np.random.default_rng(0).integers(MOVES, size=(61, AGENTS)).tolist())


def jaxmarl_spread(worlds: int, device: str = "cpu") -> Workload:
    import jax
    import jaxmarl

    jax.config.update("jax_platforms", device)
    with on_cores(1):  # JAX sizes and starts its thread pool on first use
        env = jaxmarl.make("MPE_simple_spread_v3", num_agents=AGENTS, num_landmarks=AGENTS)
        keys = jax.random.split(jax.random.key(0), worlds)
        _, state = jax.vmap(env.reset)(keys)
        moves = jax.random.randint(keys[0], (16, AGENTS, worlds), 0, MOVES)
        actions = itertools.cycle([dict(zip(env.agents, row, strict=True)) for row in moves])
    step = jax.jit(jax.vmap(env.step))

    def run() -> int:
        nonlocal state
        state = jax.block_until_ready(step(keys, state, next(actions)))[1]
        return worlds

    return Workload(run)
