"""Checks params against the signature of a bot's function or constructor."""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from numbers import Real
from types import FunctionType, UnionType
from typing import Any

from gops.entrants.specs import BotSpec
from gops.errors import did_you_mean

_KINDS = {"int": "a whole number", "float": "a number", "bool": "true or false", "str": "text"}


def check_params(bot: BotSpec, function: Callable[..., Any]) -> tuple[dict[str, Any], list[str]]:
    """Return the keyword arguments to pass to `function`, and all that is wrong with them."""
    if not bot.params and _takes_only_the_view(function):
        return {}, []
    parameters = list(signature_of(function).parameters.values())
    if not isinstance(function, type):
        if not parameters or parameters[0].kind is inspect.Parameter.KEYWORD_ONLY:
            return {}, ["bid must take the view as its first argument, as in `def bid(view):`"]
        del parameters[0]
    named = {p.name: p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    values, problems = dict(bot.params), []
    for name, value in bot.params.items():
        if name in named:
            try:
                values[name] = _convert(value, bot.spellings.get(name), named[name])
            except ValueError as wanted:
                problems.append(f"param '{name}' must be {wanted}, not {value!r}")
        elif not takes_any:
            hint = did_you_mean(name, named) or f" (it takes {', '.join(named) or 'none'})"
            problems.append(f"there is no param '{name}'{hint}")
    for name, parameter in named.items():
        if parameter.default is parameter.empty and name not in values:
            problems.append(
                f"param '{name}' has no default and was not given; give it a value, or a default "
                "in the code"
            )
    return values, problems


def _takes_only_the_view(function: Callable[..., Any]) -> bool:
    """Most bots do. In a new process, `inspect.signature` takes longer than a game."""
    if type(function) is not FunctionType or vars(function):
        return False
    return function.__code__.co_argcount == 1 and not function.__code__.co_kwonlyargcount


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    if sys.version_info >= (3, 14):  # annotations may name what only a type checker imports
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)


def _convert(value: Any, spelling: str | None, parameter: inspect.Parameter) -> Any:
    """Convert a value to the annotated type, or else to the type of the default."""
    if parameter.annotation is parameter.empty:
        kind = type(parameter.default).__name__
        if value is None or isinstance(value, list | dict) or kind == "bool":
            return value
        if kind in ("int", "float") and not isinstance(value, str):
            return value
    else:
        kind = str(parameter.annotation)
        if not isinstance(parameter.annotation, UnionType):
            kind = getattr(parameter.annotation, "__name__", kind)
        if kind.endswith(" | None") and value is not None:
            kind = kind.removesuffix(" | None")
    if kind not in _KINDS or type(value).__name__ == kind:
        return value
    if (
        kind in ("int", "float")
        and isinstance(value, Real)
        and not isinstance(value, bool | int | float)
    ):
        return _convert(float(value), spelling, parameter)  # a NumPy number
    if kind == "str" and spelling is not None:
        return spelling
    if kind in ("int", "float") and isinstance(value, str):  # a number in quotes
        with suppress(ValueError):
            return float(value) if kind == "float" else int(value)
    if kind == "float" and type(value) is int:
        return value
    if kind == "int" and type(value) is float and value.is_integer():
        return int(value)
    raise ValueError(_KINDS[kind])
