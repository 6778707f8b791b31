"""Letting a command take a dataclass of options, so that each option is declared once for all commands."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import is_dataclass
from functools import wraps
from typing import Any

from priorly.cli.messages import prepare_for_work


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """The function with each dataclass parameter spread into that class's fields."""
    own = inspect.signature(function).parameters
    groups: dict[str, Any] = {name: given.annotation for name, given in own.items() if is_dataclass(given.annotation)}
    spread = {name: inspect.signature(group).parameters for name, group in groups.items()}
    plain = [parameter for name, parameter in own.items() if name not in groups]

    @wraps(function)
    def command(**arguments: Any) -> None:
        prepare_for_work()
        made = {name: group(**{key: arguments.pop(key) for key in spread[name]}) for name, group in groups.items()}
        with suppress(BrokenPipeError):  # as after `| head`, which Typer would count as a failure
            function(**arguments, **made)

    flat = [*plain, *(parameter for fields in spread.values() for parameter in fields.values())]
    command.__signature__ = inspect.Signature([own.replace(kind=own.KEYWORD_ONLY) for own in flat])  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return command
