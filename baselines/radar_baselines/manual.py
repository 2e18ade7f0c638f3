"""The parts of the manual that are generated from the code."""

import json

from radar_envs.tasks import Task


def settings_rows(task: Task) -> list[tuple[str, str, str]]:
    """Each setting's name, default as JSON, and meaning."""
    config = task.configure()
    defaults, fields = config.model_dump(mode="json"), type(config).model_fields
    names = sorted(fields, key=lambda name: name == "threads")
    return [(name, json.dumps(defaults[name]), fields[name].description or "") for name in names]
