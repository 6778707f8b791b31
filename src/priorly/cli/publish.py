"""The commands that publish a model."""

from collections.abc import Callable

COMMANDS: list[Callable[..., None]] = []
