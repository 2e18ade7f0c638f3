"""The maintainers' commands, which rewrite this repository and are not installed."""
