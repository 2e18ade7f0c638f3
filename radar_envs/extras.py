"""Optional dependencies."""

import contextlib
from collections.abc import Iterator
from typing import Literal


class MissingExtraError(ModuleNotFoundError):
    """Its message is one line that says what to install."""


@contextlib.contextmanager
def needs_extra(extra: Literal["train", "terrain", "cluster", "cuda"]) -> Iterator[None]:
    """Wrap the imports that only this extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error.name} is not installed; get it with: pip install 'radar-envs[{extra}]'",
            name=error.name,
        ) from None
