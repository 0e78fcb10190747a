"""One frame's spectrum on simulated lines from mild to harsh (chapter 10)."""

from collections.abc import Callable

from matplotlib.figure import Figure

from svbook.analysis import build_impaired_line
from svbook.plots.style import BLUE, create_figure
from svlib.audio import Signal
from svlib.channel import telephone
from svlib.features import PAPER_FRAMING, Warp, compute_log_spectra, smooth_spectra

_CALL_COUNT = 5
_LEVEL_LIMITS = (-50, 40)  # dB from the mean over the telephone band
_IS_IN_BAND = (PAPER_FRAMING.frequencies >= 300) & (PAPER_FRAMING.frequencies <= 3400)


def build_severity_explorer(
    signal: Signal, warp: Warp
) -> tuple[Figure, Callable[[str, float], str]]:
    """Return a figure and its ``draw(impairment, severity)`` function, for :func:`svbook.slider`.

    Parameters
    ----------
    signal : its strongest frame is shown after the line, for several seeds
    warp : selects the samples of that frame's spectrum
    """
    figure, axes = create_figure(height=3)
    frame_index = compute_log_spectra(telephone(signal)).mean(axis=1).argmax()
    frequencies_khz = warp.positions * PAPER_FRAMING.frequencies[1] / 1000
    axes.set(xlim=(0, 4), ylim=_LEVEL_LIMITS)
    axes.set(xlabel="Frequency (kHz)", ylabel="Level over the band's mean (dB)")

    def draw_severity(impairment: str, severity: float) -> str:
        line = build_impaired_line(impairment, severity)
        for seed in range(_CALL_COUNT):
            spectrum = compute_log_spectra(telephone(signal, seed=seed, line=line))[frame_index]
            samples = warp.sample_spectra(smooth_spectra(spectrum - spectrum[_IS_IN_BAND].mean()))
            axes.plot(frequencies_khz, samples, ".-", color=BLUE, alpha=0.5, linewidth=0.8)
        return (
            f"SNR {line.snr_db:g} dB; deviation of the response {line.response_db:g} dB; "
            f"overdrive up to {line.overdrive_db or 0:g} dB."
        ).replace("-", "−")

    return figure, draw_severity
