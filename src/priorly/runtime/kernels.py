"""The one home of compile policy.

A kernel is a serial loop over arrays. It runs as plain Python while its inputs are tiny, so that a small table never
waits for Numba to load or compile, and compiled from then on. Kernels use no fast-math, so both give the same bits.
"""

import sys
import threading
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numpy as np

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])


class Policy:
    """When to compile. As it stands it suits a Python session, which may be long; a command changes it."""

    interpreted_steps = 5000  # for each kernel, over all its calls
    steps_per_call = 300  # at least, so that many tiny calls add up too
    steps_once_loaded = 0  # the first limit again, once Numba is loaded and a cached kernel costs next to nothing
    on_compile: Callable[[], None] | None = None


_lock = threading.Lock()
_unregistered_helpers: list[Callable[..., Any]] = []


def helper(function: F) -> F:
    """Mark a function that kernels call. It makes no array. The cache sees no change outside their own file."""
    _unregistered_helpers.append(function)
    return function


def _largest_array(*arguments: Any) -> int:
    return max(argument.size for argument in arguments if isinstance(argument, np.ndarray))


def _compile(function: Callable[P, R], cache: bool) -> Callable[P, R]:
    import numba
    import numba.extending
    from numba.core.runtime.nrt import rtsys

    import priorly.runtime.registers  # noqa: F401

    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    with _lock:
        while _unregistered_helpers:
            numba.extending.register_jitable(forceinline=True, _nrt=False, **options)(_unregistered_helpers.pop())
    compiled = numba.njit(cache=cache, **options)(function)
    compile_signature = compiled._compiler.compile

    def announce_and_compile(*signature: Any) -> Any:
        if Policy.on_compile:
            Policy.on_compile()
        return compile_signature(*signature)

    def load(signature: Any, context: Any) -> Any:
        """Numba would first import all that it needs to compile, SciPy too, which is a third of a command's time."""
        rtsys.initialize(context)
        return compiled._cache._load_overload(signature, context)

    compiled._compiler.compile = announce_and_compile
    if hasattr(compiled._cache, "_load_overload"):
        compiled._cache.load_overload = load
    return cast(Callable[P, R], compiled)


class Kernel(Generic[P, R]):
    """A loop that is compiled once that is worth the wait."""

    def __init__(self, function: Callable[P, R], steps: Callable[..., float]) -> None:
        self.function = function
        self._steps = steps
        self._spent = 0.0
        self._run: Callable[..., R] = self._interpret_or_compile

    def __call__(self, *arguments: P.args, **named: P.kwargs) -> R:
        try:
            return self._run(*arguments, **named)
        except MemoryError:
            raise
        except Exception:
            # Kernels raise nothing themselves, so the cache is damaged or has nowhere to live.
            self._run = _compile(self.function, cache=False)
            return self._run(*arguments, **named)

    def _interpret_or_compile(self, *arguments: Any) -> R:
        self._spent += max(self._steps(*arguments), Policy.steps_per_call)
        is_loaded = "priorly.runtime.registers" in sys.modules
        if self._spent > (Policy.steps_once_loaded if is_loaded else Policy.interpreted_steps):
            self._run = cast(Callable[..., R], _compile(self.function, cache=True))
            return self._run(*arguments)
        with np.errstate(all="ignore"):
            return cast(Callable[..., R], self.function)(*arguments)


def kernel(steps: Callable[..., float] = _largest_array) -> Callable[[Callable[P, R]], Kernel[P, R]]:
    """Make a kernel. `steps` estimates the loop steps of a call from its arguments."""
    return lambda function: Kernel(function, steps)
