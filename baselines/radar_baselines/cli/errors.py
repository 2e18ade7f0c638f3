"""Running a command so that whatever goes wrong is told in one line."""

import io
import os
import sys
import traceback
from pathlib import Path

import typer

_TRACEBACK_VARIABLE = "RADAR_ENVS_TRACEBACK"
_INTERRUPTED = 130


def run_app(app: typer.Typer, arguments: list[str] | None, name: str) -> None:
    """Users' modules in the current folder can be imported, as with `python -m`."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    # torch's idle threads would otherwise spin, on cores that the simulator's threads need.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has no Greek letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name=name)
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            print(f"{name}: interrupted; a job with an output folder can resume", file=sys.stderr)
        raise
    except Exception as error:
        if os.environ.get(_TRACEBACK_VARIABLE):
            raise
        print(f"{name}: error: {_one_line(error)}", file=sys.stderr)
        sys.exit(1)


def _one_line(error: Exception) -> str:
    expected = isinstance(error, ValueError | OSError | ImportError | MemoryError)
    place = _place_in_users_code(error)
    message = str(error) if expected and not place else f"{type(error).__name__}: {error}"
    context = [*getattr(error, "__notes__", []), *place]
    if place or not expected:
        context.append(f"{_TRACEBACK_VARIABLE}=1 shows the traceback")
    return " ".join(message.split()) + (f" ({'; '.join(context)})" if context else "")


def _place_in_users_code(error: BaseException) -> list[str]:
    """The innermost line that is neither ours nor a library's, if there is one."""
    from radar_envs.runs.parallel import is_users_code

    for frame in reversed(traceback.extract_tb((error.__cause__ or error).__traceback__)):
        path = Path(frame.filename)
        if path.is_file() and is_users_code(path):
            return [f"{path.name}, line {frame.lineno}"]
    return []
