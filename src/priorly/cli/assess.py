"""The commands that judge models on data."""

from collections.abc import Callable

COMMANDS: list[Callable[..., None]] = []
