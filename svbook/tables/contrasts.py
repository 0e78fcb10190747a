"""The paired differences, on test speakers, by which the thesis's claims are judged."""

import functools

import numpy as np

from svbook.analysis import compute_fricative_distances
from svbook.tables.experiments import HALVES, MATCHED_CHANNELS
from svbook.tables.recipe import Recipe, Rows, build_grid
from svbook.tables.subsets import (
    MFCC_NAMES,
    SUBSET_SIZES,
    THESIS_SUBSET_SIZES,
    average_rank_eers,
    build_order_statistic,
    estimate_contrasts,
    get_greedy_subset,
    get_scorer,
    get_statistic,
    subtract_statistics,
)
from svlib.experiments import Subset, draw_random_subsets
from svlib.features import FEATURE_NAMES
from svlib.metrics import Statistic, build_mean_statistic

_SINGLE_MFCCS: list[Subset] = [(name,) for name in MFCC_NAMES]
_SINGLE_PROSODY: list[Subset] = [(name,) for name in FEATURE_NAMES if name not in MFCC_NAMES]


def _get_stage_statistic(channel: str, size: int, name: str = "rank_eer") -> Statistic:
    return get_statistic(channel, get_greedy_subset(size, channel), name)


def _build_ranking_contrasts(singles: dict[str, Statistic]) -> dict[str, Statistic]:
    """Compare single features with the best and the worst of the others."""
    contrasts = {}
    for name, extreme, index in (
        ("MFCC1", "best", 0),
        ("F0", "best", 0),
        ("duration", "worst", -1),
    ):
        others = (statistic for other, statistic in singles.items() if other != name)
        reference = build_order_statistic(others, index)
        contrasts[f"{name} - {extreme} other"] = subtract_statistics(singles[name], reference)
    fourteenth, first = (build_order_statistic(singles.values(), index) for index in (13, 0))
    return contrasts | {"14th - 1st": subtract_statistics(fourteenth, first)}


def _build_single_contrasts(channel: str) -> dict[str, Statistic]:
    singles = {name: get_statistic(channel, (name,)) for name in FEATURE_NAMES}
    mfccs = average_rank_eers(channel, _SINGLE_MFCCS)
    energy, duration = (get_statistic(channel, (n,), "distance") for n in ("energy", "duration"))
    return {
        **{
            f"{name} - MFCCs": subtract_statistics(singles[name], mfccs)
            for name in ("F0", "energy", "duration")
        },
        **_build_ranking_contrasts(singles),
        "energy distance": energy,
        "duration distance": duration,
        "distance ratio": lambda counts: energy(counts) / duration(counts),
    }


def _build_path_contrasts(channel: str) -> dict[str, Statistic]:
    get_stage = functools.partial(_get_stage_statistic, channel)
    contrasts = {
        f"{name} {later} - {earlier}": subtract_statistics(
            get_stage(later, name), get_stage(earlier, name)
        )
        for name in ("rank_eer", "forced", "normalised_rank")
        for later, earlier in ((2, 1), (3, 1), (6, 1), (8, 1), (17, 6), (17, 8), (17, 10))
    }
    early_rise = subtract_statistics(get_stage(8, "distance"), get_stage(1, "distance"))
    late_rise = subtract_statistics(get_stage(17, "distance"), get_stage(8, "distance"))
    contrasts["distance slowing"] = lambda counts: early_rise(counts) / 7 - late_rise(counts) / 9
    test_choice = get_greedy_subset(THESIS_SUBSET_SIZES[channel], channel, "test")
    contrasts["17 - own choice"] = subtract_statistics(
        get_stage(17), get_statistic(channel, test_choice)
    )
    return contrasts


def compute_search_contrasts(channel: str, topic: str) -> Rows:
    """Contrasts of single features, of stages of the greedy path, or with random subsets."""
    if topic == "single":
        return estimate_contrasts(channel, _build_single_contrasts(channel))
    if topic == "path":
        return estimate_contrasts(channel, _build_path_contrasts(channel))
    size = THESIS_SUBSET_SIZES[channel]
    random_mean = average_rank_eers(channel, draw_random_subsets(size, 30))
    lead = subtract_statistics(_get_stage_statistic(channel, size), random_mean)
    return estimate_contrasts(channel, {"greedy - random": lead})


def _build_feature_rises() -> dict[str, Statistic]:
    def build_rise(subsets: list[Subset], channel: str = "telephone") -> Statistic:
        return subtract_statistics(*(average_rank_eers(c, subsets) for c in (channel, "clean")))

    contrasts = {"F0": build_rise([("F0",)]), "MFCCs": build_rise(_SINGLE_MFCCS)}
    for channel in ("telephone", "mismatch"):
        contrasts[f"prosody - MFCCs, {channel}"] = subtract_statistics(
            build_rise(_SINGLE_PROSODY, channel), build_rise(_SINGLE_MFCCS, channel)
        )
    return contrasts


def _build_model_rises() -> dict[str, Statistic]:
    def build_rise(size: int, name: str) -> Statistic:
        clean, telephone = (_get_stage_statistic(c, size, name) for c in MATCHED_CHANNELS)
        return subtract_statistics(telephone, clean)

    contrasts = {name: build_rise(17, name) for name in ("rank_eer", "forced", "normalised_rank")}
    distance_rises = [build_rise(size, "distance") for size in SUBSET_SIZES]
    contrasts["distance"] = distance_rises[-1]
    contrasts["distance, least fall"] = build_order_statistic(distance_rises, -1)
    for name, subset in (("energy", ("energy",)), ("all 17", FEATURE_NAMES)):
        label = f"fricatives, {name}"
        for channel in MATCHED_CHANNELS:
            distances = compute_fricative_distances(get_scorer("test", channel), subset)
            speakers = np.arange(len(distances))
            contrasts[f"{label}, {channel}"] = build_mean_statistic(distances, speakers)
        contrasts[label] = subtract_statistics(
            contrasts[f"{label}, telephone"], contrasts[f"{label}, clean"]
        )
    return contrasts


def compute_telephone_contrasts(topic: str) -> Rows:
    """Telephone minus clean, on the same test speakers."""
    contrasts = _build_feature_rises() if topic == "features" else _build_model_rises()
    return estimate_contrasts("telephone", contrasts)


RECIPES = [
    Recipe(
        "search_contrasts",
        compute_search_contrasts,
        build_grid(channel=MATCHED_CHANNELS, topic=["single", "path", "random"]),
        check={"channel": "clean", "topic": "path"},
        corpora=HALVES,
    ),
    Recipe(
        "telephone_contrasts",
        compute_telephone_contrasts,
        build_grid(topic=["features", "models"]),
        check={"topic": "features"},
        corpora=HALVES,
    ),
]
