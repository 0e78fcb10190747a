"""The one error class, and validation of settings."""

from collections.abc import Collection
from numbers import Integral, Real


class SvlibError(Exception):
    """Something that the user supplied cannot be used; the message names the cause and remedy."""


def check_range(name: str, value: float, low: float, high: float, *, integer: bool = False) -> None:
    """Raise :class:`SvlibError` unless ``value`` is a number in [``low``, ``high``].

    With ``integer``, it must also be of an integer type. NaN and booleans always fail.
    """
    has_valid_type = isinstance(value, Integral if integer else Real) and type(value) is not bool
    if not (has_valid_type and low <= value <= high):
        kind = "an integer" if integer else "a number"
        shown_value = value if isinstance(value, Real) else repr(value)
        raise SvlibError(f"{name} must be {kind} in [{low:g}, {high:g}], got {shown_value}.")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Raise :class:`SvlibError` unless ``value`` is one of ``choices``."""
    if value not in list(choices):
        raise SvlibError(f"{name} must be one of {', '.join(map(str, choices))}, got {value!r}.")
