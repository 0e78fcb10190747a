"""Gaussians, clusters and mixtures, and their scores."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse

from svbook.plots.style import BLACK, GREY, PALETTE, TARGET_COLOUR
from svlib.arrays import FloatArray, IntArray
from svlib.corpora import PHONE_CLASSES

if TYPE_CHECKING:
    from svlib.models import GaussianMixture
    from svlib.systems import SegmentModels


def plot_class_gaussians(
    axes: Axes, models: "SegmentModels", class_name: str, speakers: Iterable[int], **style: Any
) -> None:
    """Plot some speakers' densities for one phone class, in the units of the feature.

    Parameters
    ----------
    models : enrolled by a ``Segment`` system with exactly one feature
    speakers : indices into ``models``
    style : line properties; only the first line gets the ``label``
    """
    gaussians, class_index = models.classes.speakers, PHONE_CLASSES.index(class_name)
    origin, scale = models.pca.mean.item(), models.pca.axes.item()
    standard_scores = np.linspace(-3.2, 3.2, 100)
    for speaker in speakers:
        mean = origin + gaussians.means[class_index, speaker].item() / scale
        deviation = np.sqrt(gaussians.variances[class_index, speaker].item()) / abs(scale)
        densities = np.exp(-(standard_scores**2) / 2) / (deviation * np.sqrt(2 * np.pi))
        axes.plot(mean + deviation * standard_scores, densities, **style)
        style.pop("label", None)
    axes.set_title(class_name)


def plot_covariance_ellipse(
    axes: Axes, mean: FloatArray, covariance: FloatArray, **style: Any
) -> None:
    """Draw the contour of a two-dimensional Gaussian at two standard deviations."""
    variances, directions = np.linalg.eigh(covariance)
    width, height = 4 * np.sqrt(variances.clip(1e-6))
    angle = np.degrees(np.arctan2(directions[1, 0], directions[0, 0]))
    style = {"fill": False, "lw": 2, **style}
    axes.add_patch(Ellipse(tuple(mean), width, height, angle=angle, **style))


def plot_clusters(
    axes: Axes, centroids: FloatArray, assignments: IntArray, points: FloatArray
) -> None:
    """Plot points of shape (point_count, 2) in their clusters' colours, and mark the centroids."""
    for index, colour in zip(range(len(centroids)), cycle(PALETTE)):
        axes.plot(*points[assignments == index].T, ".", color=colour, markersize=4, alpha=0.6)
    axes.plot(*centroids.T, "X", color=BLACK, markeredgecolor="white", markersize=9)


def plot_mixture(axes: Axes, mixture: "GaussianMixture", points: FloatArray) -> None:
    """Plot points of shape (point_count, 2) by their most responsible component, with contours."""
    assignments = mixture.compute_responsibilities(points).argmax(axis=1)
    plot_clusters(axes, mixture.means, assignments, points)
    for mean, variances, colour in zip(mixture.means, mixture.variances, cycle(PALETTE)):
        plot_covariance_ellipse(axes, mean, np.diag(variances), color=colour, lw=1.5)


def plot_cumulative_scores(
    axes: Axes, log_likelihoods: FloatArray, true_index: int, names: Sequence[str]
) -> None:
    """Plot each speaker's running total of log-likelihood, minus the average speaker's.

    Parameters
    ----------
    log_likelihoods : shape (frame_count, speaker_count)
    true_index : the column of the speaker who spoke
    """
    totals = (log_likelihoods - log_likelihoods.mean(axis=1, keepdims=True)).cumsum(axis=0)
    other_lines = axes.plot(np.delete(totals, true_index, axis=1), color=GREY, linewidth=0.8)
    other_lines[0].set_label("Other speakers")
    label = f"The true speaker, {names[true_index]}"
    axes.plot(totals[:, true_index], color=TARGET_COLOUR, linewidth=2, label=label)
    axes.set(xlabel="Frames (10 ms each)", ylabel="Log-likelihood above average (nats)")
    axes.legend()
