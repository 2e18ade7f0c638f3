"""A baseline's parameters: the keywords of what makes it, with their ranges in the annotations."""

import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import create_model

from radar_envs.settings import Settings


def parameter_model(factory: Callable[..., Any]) -> type[Settings]:
    """The keywords that hold a number or a switch, as settings that check themselves."""
    fields: dict[str, Any] = {
        name: (Any if each.annotation is each.empty else each.annotation, each.default)
        for name, each in inspect.signature(factory, eval_str=True).parameters.items()
        if isinstance(each.default, int | float | str | None) and name not in ("kind", "weights")
    }
    return create_model("Parameters", __base__=Settings, **fields)


def default_parameters(factory: Callable[..., Any]) -> dict[str, Any]:
    return parameter_model(factory)().model_dump(exclude={"threads"})


def checked_parameters(
    name: str, factory: Callable[..., Any], parameters: Mapping[str, Any]
) -> dict[str, Any]:
    """The given parameters in their declared types, or a `ValueError` that names the fault."""
    if not parameters:
        return {}
    known = default_parameters(factory)
    if unknown := [key for key in parameters if key not in known]:
        offered = f"its parameters are {', '.join(known)}" if known else "it has none"
        raise ValueError(f"'{name}' has no parameter '{unknown[0]}'; {offered}")
    checked = parameter_model(factory).parse(**parameters)
    return {key: getattr(checked, key) for key in parameters}


def spelled(name: str, parameters: Mapping[str, Any]) -> str:
    """A policy with its parameters, as `--policy` takes it."""
    values = (f"{key}={json.dumps(value, default=str)}" for key, value in parameters.items())
    return ",".join([name, *values])
