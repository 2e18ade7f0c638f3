"""Reinforcement-learning environments for cognitive radar."""
