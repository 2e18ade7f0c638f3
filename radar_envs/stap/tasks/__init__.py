"""The simulators of the STAP tasks."""
