"""The `radar-envs` command. Each command imports what it needs, so that help comes at once."""

from radar_baselines.cli.commands import app
from radar_baselines.cli.errors import run_app

__all__ = ["app", "main"]


def main(arguments: list[str] | None = None) -> None:
    """Run the command line, and exit with its status."""
    run_app(app, arguments, "radar-envs")
