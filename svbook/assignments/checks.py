"""Running a student's functions on seeded inputs, and reporting how their results differ."""

import copy
import textwrap
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from svlib.arrays import FloatArray
from svlib.errors import SvlibError, check_range

StudentFunction: TypeAlias = Callable[..., Any]
_LINE_WIDTH = 76


class CheckError(SvlibError):
    """A student's function failed a check. The message is for the student."""


class Check(NamedTuple):
    """One line of a marking scheme. ``run(function, generator)`` raises if ``function`` fails."""

    title: str
    marks: int
    run: Callable[[StudentFunction, Generator], None]
    function: StudentFunction


@dataclass(frozen=True, repr=False)
class Report:
    """The checks of one assignment, and the message of each failed one, by title."""

    checks: Sequence[Check]
    failures: dict[str, str]

    @property
    def marks(self) -> int:
        """The sum of the marks of the passed checks."""
        return sum(check.marks for check in self.checks if check.title not in self.failures)

    @property
    def max_marks(self) -> int:
        """The sum of the marks of all checks."""
        return sum(check.marks for check in self.checks)

    def __repr__(self) -> str:
        lines = []
        for check in self.checks:
            if check.title in self.failures:
                lines.append(f"FAIL  0/{check.marks:<2} {check.title}")
                message = textwrap.fill(self.failures[check.title], _LINE_WIDTH - 11)
                lines.append(textwrap.indent(message, " " * 11))
            else:
                lines.append(f"pass {check.marks:2}/{check.marks:<2} {check.title}")
        return "\n".join([*lines, f"Checks: {self.marks} of {self.max_marks} marks"])


def run_checks(checks: Sequence[Check], seed: int) -> Report:
    """Run every check with a random generator of its own, so that none affects another's inputs."""
    check_range("seed", seed, 0, np.inf, integer=True)
    failures = {}
    for index, check in enumerate(checks):
        try:
            check.run(check.function, np.random.default_rng([seed, index]))
        except CheckError as error:
            failures[check.title] = str(error)
    return Report(checks, failures)


def call_function(function: StudentFunction, *arguments: object) -> Any:
    """Call ``function`` on copies of ``arguments``; raise ``CheckError`` if it has no result."""
    try:
        with np.errstate(all="ignore"):  # a non-finite result is reported when it is compared
            result = function(*copy.deepcopy(arguments))
    except NotImplementedError:
        raise CheckError("Not implemented.") from None
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        location = f" at line {frames[0].lineno} of {frames[0].name}" if frames else ""
        raise CheckError(f"{type(error).__name__}{location}: {error}") from error
    if result is None:
        raise CheckError("The function returned None. Add a return statement.")
    return result


def unpack_result(result: object, *names: str) -> Sequence[Any]:
    """Return ``result`` if it is a tuple or list with one item for each of ``names``."""
    if not isinstance(result, tuple | list) or len(result) != len(names):
        raise CheckError(f"Expected a tuple of {len(names)} items: ({', '.join(names)}).")
    return result


def convert_array(name: str, value: object, shape: tuple[int, ...]) -> FloatArray:
    """Return ``value`` as a real array, after checking that it has ``shape``."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise CheckError(f"{name} has rows of different lengths.") from None
    if array.dtype.kind not in "iuf":
        raise CheckError(f"{name} must hold real numbers, got dtype {array.dtype}.")
    if array.shape != shape:
        raise CheckError(f"{name} has shape {array.shape}, expected {shape}.")
    return array.astype(float)


def compare_arrays(
    name: str,
    actual: object,
    expected: ArrayLike,
    *,
    tolerance: float = 1e-6,
    hint: str = "",
    known_errors: Mapping[str, ArrayLike] | None = None,
) -> None:
    """Raise ``CheckError``, naming the first differing element, unless the arrays are close.

    Parameters
    ----------
    tolerance : the permitted difference, absolute plus relative to ``expected``
    hint : advice to append to the message
    known_errors : the results of typical errors, by the advice that replaces ``hint`` on a match
    """
    expected = np.asarray(expected, float)
    array = convert_array(name, actual, expected.shape)
    is_close = np.isclose(array, expected, rtol=tolerance, atol=tolerance)
    if is_close.all():
        return
    for advice, erroneous in (known_errors or {}).items():
        if np.allclose(array, erroneous, rtol=tolerance, atol=tolerance):
            hint = advice
            break
    index = tuple(np.argwhere(~is_close)[0].tolist())
    element = f"{name}{list(index)}" if index else name
    count = f" ({np.sum(~is_close)} of {is_close.size} values differ)" if index else ""
    message = f"{element} is {array[index]:.7g}, expected {expected[index]:.7g}{count}. {hint}"
    raise CheckError(message.strip())
