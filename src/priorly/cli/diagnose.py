"""The command that examines a table."""

from collections.abc import Callable

COMMANDS: list[Callable[..., None]] = []
