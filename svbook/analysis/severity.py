"""Simulated lines from mild to harsh (chapter 10)."""

from svlib.channel import Line
from svlib.errors import check_choice, check_range

IMPAIRMENTS = ("noise", "response", "distortion", "combined")


def build_impaired_line(impairment: str, severity: float) -> Line:
    """Return the standard line with one impairment made worse, or with all three.

    Parameters
    ----------
    impairment : one of ``IMPAIRMENTS``
    severity : 0 is the standard line. At 1 the signal-to-noise ratio has fallen from 25 to −5 dB,
        the deviation of the response has risen from 2 to 8 dB, or the overdrive reaches 60 dB.

    Examples
    --------
    >>> build_impaired_line("noise", 0.5).snr_db, build_impaired_line("combined", 0) == Line()
    (10.0, True)
    """
    check_choice("impairment", impairment, IMPAIRMENTS)
    check_range("severity", severity, 0, 1.25)
    noise, response, distortion = (
        severity if impairment in (name, "combined") else 0 for name in IMPAIRMENTS[:3]
    )
    return Line(
        snr_db=round(25.0 - 30 * noise, 6),
        response_db=round(2.0 + 6 * response, 6),
        overdrive_db=round(60.0 * distortion, 6) or None,
    )
