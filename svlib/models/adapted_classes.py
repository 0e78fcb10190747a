"""Class models that are adapted to each speaker from the pooled tokens (chapter 12)."""

from functools import partial
from typing import NamedTuple

import numpy as np

from svlib.arrays import FloatArray
from svlib.models.classes import Tokens, fit_class_models
from svlib.models.densities import (
    Density,
    DiagonalDensity,
    FullDensity,
    PooledStatistics,
    compute_pooled_statistics,
    map_adapt_gaussian,
)
from svlib.models.mixture import fit_mixture, map_adapt_means, score_mixtures
from svlib.models.pca import LinearTransform, fit_pca

# For each kind of covariance, the number of tokens that the pooled one counts as.
COVARIANCE_WEIGHTS = {"diagonal": 50, "shared": 50, "full": 150}


class AdaptedClass(NamedTuple):
    """One class's densities, in the space of ``transform``."""

    transform: LinearTransform
    speaker_density: Density
    independent_density: Density
    speaker_log_priors: FloatArray  # (speaker_count,), or (1,) if the speakers share a prior
    independent_log_prior: FloatArray  # (1,)

    def compute_log_likelihoods(self, features: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return log(prior × density) in the space of the (row_count, dimension) features.

        Returns
        -------
        speakers : shape (row_count, speaker_count)
        speaker_independent : shape (row_count, 1)
        """
        transformed = self.transform(features).astype(np.float32)
        log_jacobian = np.linalg.slogdet(self.transform.axes)[1]
        return (
            self.speaker_density(transformed) + (self.speaker_log_priors + log_jacobian),
            self.independent_density(transformed) + (self.independent_log_prior + log_jacobian),
        )


def fit_adapted_classes(
    tokens: Tokens,
    class_count: int,
    *,
    relevance_factor: float | None,
    covariance: str,
    degrees_of_freedom: float | None,
    component_count: int,
    pooled_priors: bool,
) -> list[AdaptedClass]:
    """Fit every class to ``tokens``, which are in order of speaker.

    Parameters
    ----------
    relevance_factor : tokens that the pooled mean counts as; ``None`` gives the thesis's models
    covariance : ``"diagonal"``; ``"shared"``, diagonal in each class's own axes; or ``"full"``
    degrees_of_freedom : of a Student's t in place of a full-covariance Gaussian
    component_count : more than 1 gives each class that has enough tokens a mixture
    pooled_priors : whether all speakers share the speaker-independent class priors
    """
    pca = fit_pca(tokens.features)
    speakers, independent = fit_class_models(
        tokens._replace(features=pca(tokens.features)), class_count
    )
    log_priors = np.log(independent.priors if pooled_priors else speakers.priors)
    global_statistics = compute_pooled_statistics(tokens.features, tokens.speakers)
    classes = []
    for index in range(class_count):
        transform = pca
        densities: list[Density] = [
            DiagonalDensity(gaussians.means[index], gaussians.variances[index])
            for gaussians in (speakers, independent)
        ]
        if relevance_factor is not None:
            is_member = tokens.classes == index
            features, owners = tokens.features[is_member], tokens.speakers[is_member]
            statistics = compute_pooled_statistics(features, owners, global_statistics)
            if covariance != "diagonal":
                transform = statistics.compute_discriminant_axes()
            boundaries = owners.searchsorted(np.arange(tokens.speakers.max()) + 1)
            groups = np.split(transform(features), boundaries)
            if component_count > 1 and len(features) > 10 * component_count:
                densities = _adapt_mixtures(groups, component_count, relevance_factor)
            else:
                prior = statistics.apply_transform(transform)
                densities = _adapt_gaussians(
                    groups, prior, relevance_factor, covariance, degrees_of_freedom
                )
        speaker_density, independent_density = densities
        priors = log_priors[index], np.log(independent.priors[index])
        classes.append(AdaptedClass(transform, speaker_density, independent_density, *priors))
    return classes


def _adapt_gaussians(
    groups: list[FloatArray],
    prior: PooledStatistics,
    relevance_factor: float,
    covariance: str,
    degrees_of_freedom: float | None,
) -> list[Density]:
    """Return the speakers' density, and the speaker-independent one."""
    weight = COVARIANCE_WEIGHTS[covariance]
    adapted = [map_adapt_gaussian(group, prior, relevance_factor, weight) for group in groups]
    densities: list[Density] = []
    for gaussians in (adapted, [(prior.mean, prior.total_covariance)]):
        means, covariances = map(np.array, zip(*gaussians, strict=True))
        if covariance == "full":
            densities.append(FullDensity(means, covariances, degrees_of_freedom))
        else:
            densities.append(DiagonalDensity(means, np.diagonal(covariances, axis1=1, axis2=2)))
    return densities


def _adapt_mixtures(
    groups: list[FloatArray], component_count: int, relevance_factor: float
) -> list[Density]:
    """Return the speakers' density, and the speaker-independent one."""
    ubm = fit_mixture(np.concatenate(groups), component_count, em_iterations=5, variance_floor=0.3)
    adapted = [map_adapt_means(ubm, group, relevance_factor=relevance_factor) for group in groups]
    return [partial(score_mixtures, adapted), partial(score_mixtures, [ubm])]
