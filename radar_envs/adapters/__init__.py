"""Each RL library's view of a simulator, written once for every task."""
