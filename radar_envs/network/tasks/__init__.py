"""The network's tasks, each a simulator with its reward."""
