"""The rules by which an interval judges a claim, and how estimates are written."""

from math import inf

from svlib.metrics import Estimate

HELD, NOT_HELD, UNDECIDED = "held", "not held", "undecided"
LICENSED, INCONSISTENT, REMARK = "needs licensed data", "inconsistent", "remark"


def judge_range(estimate: Estimate, *, above: float = -inf, below: float = inf) -> str:
    """Return held if the whole interval lies in the claimed range, and not held if none does.

    Examples
    --------
    >>> [judge_range(Estimate(x, x - 1, x + 1), above=0) for x in (2, 0, -2)]
    ['held', 'undecided', 'not held']
    """
    if above < estimate.low and estimate.high < below:
        return HELD
    return NOT_HELD if estimate.high < above or estimate.low > below else UNDECIDED


def judge_size(estimate: Estimate, size: float) -> str:
    """Judge a claim that a difference is as large as ``size``, which has the claimed sign.

    It is not held if the whole interval falls short of ``size``, held if the interval reaches
    ``size`` and excludes 0, and undecided if it includes both.

    Examples
    --------
    >>> [judge_size(Estimate(x, x - 3, x + 3), 5) for x in (4, 2.5, 1)]
    ['held', 'undecided', 'not held']
    """
    low, high = sorted((estimate.low / size, estimate.high / size))
    if high < 1:
        return NOT_HELD
    return HELD if low > 0 else UNDECIDED


def format_points(change: Estimate) -> str:
    """Write a difference of two rates in percentage points, with its interval."""
    return repr(change).replace("%", " points")


def format_number(estimate: Estimate, unit: str = "") -> str:
    """Write an estimate that is not a rate, with its unit and interval."""
    value, low, high = (f"{number:z.2f}".replace("-", "−") for number in estimate)
    return f"{value} {unit}".rstrip() + f" ({low} to {high})"
