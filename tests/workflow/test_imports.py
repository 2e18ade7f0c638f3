import ast
import graphlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = [ROOT / "radar_envs", ROOT / "baselines" / "radar_baselines", ROOT / "tools"]


def imports_of(path, modules):
    """Wherever they stand, except the names that a package offers lazily to its users."""
    tree = ast.parse(path.read_bytes())
    if path.name == "__init__.py":
        tree.body = [node for node in tree.body if not isinstance(node, ast.If)]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in modules else node.module for name in names)


def import_graph(packages):
    modules = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for package in packages
        for path in package.rglob("*.py")
    }
    return {name: {*imports_of(path, modules)} & {*modules} for name, path in modules.items()}


def test_no_module_imports_itself_through_others():
    graphlib.TopologicalSorter(import_graph(PACKAGES)).prepare()


def test_the_environments_need_neither_the_baselines_nor_the_tools():
    graph = import_graph(PACKAGES)
    used = {each for name in graph if name.startswith("radar_envs") for each in graph[name]}
    assert {name.partition(".")[0] for name in used} == {"radar_envs"}


def test_a_cycle_hidden_in_a_function_would_be_found(tmp_path):
    (tmp_path / "a.py").write_text(f"from {tmp_path.name} import b")
    (tmp_path / "b.py").write_text(f"def late():\n    from {tmp_path.name}.a import b")
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(import_graph([tmp_path])).prepare()
