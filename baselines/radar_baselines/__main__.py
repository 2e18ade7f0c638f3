"""`python -m radar_baselines` is the `radar-envs` command."""

from radar_baselines.cli import main

if __name__ == "__main__":
    main()
