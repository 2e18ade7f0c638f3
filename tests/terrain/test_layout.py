import ast
from pathlib import Path

import radar_envs.world


def test_the_world_imports_neither_family_of_tasks():
    imported = {
        f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".")
        for path in Path(radar_envs.world.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    assert "radar_envs.settings.Settings" in imported
    families = ("radar_envs.stap", "radar_envs.network")
    assert not [name for name in imported if name.startswith(families)]
