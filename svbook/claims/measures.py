"""The figures for claims that are not one cell of a table. The TOML files name these functions."""

import numpy as np
import pandas as pd

from svbook.analysis import find_nearest_beta
from svbook.tables.files import results
from svbook.tables.paper import BEST_CELL, FIRST_PAIR, MFCC
from svlib.corpora import PHONE_CLASSES, Recording, read_corpus
from svlib.experiments import estimate_gain, estimate_identification, select_best_by_size
from svlib.features import hertz_to_mel
from svlib.metrics import (
    Estimate,
    Trials,
    bootstrap_speakers,
    build_mean_statistic,
    equal_error_rate,
)

THESIS_USER_COUNT = 168  # the thesis's Table 3-2 counts parameters for so many


def estimate_tokens_per_class() -> Estimate:
    """Return the mean number of tokens of a class in a sample speaker's SI and SX sentences."""
    phone_counts = [
        sum(len(Recording(u).labels().phones) for u in utterances if "/sa" not in u.id)
        for utterances in read_corpus("sample").by_speaker().values()
    ]
    tokens, speakers = np.divide(phone_counts, len(PHONE_CLASSES)), np.arange(len(phone_counts))
    return bootstrap_speakers(build_mean_statistic(tokens, speakers), len(speakers))


def count_scaled_parameters(system: str) -> int:
    """Return our count of a system's parameters, scaled to the thesis's number of users."""
    row = results("rival_costs", system=system).iloc[0]
    return round(row.parameters * THESIS_USER_COUNT / row.speakers)


def estimate_cohort_cost_growth() -> Estimate:
    """Return the time of a claim among 1,000 speakers over that among 100: median and range."""
    rows = results("cohort_cost", rule="cohort")
    seconds = rows.pivot(index="repeat", columns="speakers", values="seconds")
    return Estimate(*np.quantile(seconds[1000] / seconds[100], [0.5, 0, 1]))


def compute_min_rank_eer(speaker_count: int) -> float:
    """Return the rank EER of one test for each speaker, if one ranks second and the rest first."""
    scores = speaker_count * np.eye(speaker_count) + np.linspace(0, 1, speaker_count)
    scores[0, 1] = 2 * speaker_count
    ranked = Trials(scores, np.arange(speaker_count)).ranked()
    return equal_error_rate(ranked.targets, ranked.impostors)


def count_searched_subsets() -> int:
    """Return the number of subsets that the exhaustive search scored on clean speech."""
    return int(results("exhaustive_search", channel="clean")["subsets"].sum())


def count_shared_features(size: int, searches: list[dict[str, object]]) -> int:
    """Count the features that two greedy searches share among their first ``size``."""
    first, second = (
        set(select_best_by_size(results("greedy_search", **where))["feature"][:size])
        for where in searches
    )
    return len(first & second)


def format_estimate_range(channel: str) -> str:
    """Write the range of the single features' cohort estimates."""
    estimates = results("single_features", channel=channel)["estimate"]
    return f"{estimates.min():.1%} to {estimates.max():.1%}"


def compute_estimate_spread(count: int) -> float:
    """Return the range of the ``count`` lowest clean cohort estimates, in percentage points."""
    lowest = results("single_features", channel="clean")["estimate"].nsmallest(count)
    return float(100 * (lowest.max() - lowest.min()))


def estimate_em_gain(floor: float) -> Estimate:
    """Return identification with EM minus that without, at one variance floor."""
    cells = results("mixture_em", floor=floor)
    return estimate_gain(cells[cells.em_iterations > 0], cells[cells.em_iterations == 0])


def find_mel_beta() -> float:
    """Return the beta whose warp lies nearest the mel scale, at alpha = 4."""
    return find_nearest_beta(hertz_to_mel)


def compute_best_cell_gain() -> float:
    """Return the relative gain of the paper's best cell over its MFCC figure."""
    return BEST_CELL / MFCC - 1


def select_column(table: str, beta: float | str) -> pd.DataFrame:
    """Return the averaged cells of one column of a Table 1. ``beta`` may be ``"mfcc"``."""
    cells = results(table, system="mfcc") if beta == "mfcc" else results(table, beta=beta)
    return cells[cells.fold != FIRST_PAIR]


def estimate_column_rate(table: str, beta: float) -> Estimate:
    """Return the average identification rate of one column."""
    return estimate_identification(select_column(table, beta))


def estimate_column_gain(
    table: str, betas: list[float], references: list[float | str], relative: bool = False
) -> Estimate:
    """Return the paired gain of the worst of ``betas`` over the best of ``references``."""
    columns = {beta: select_column(table, beta) for beta in (*betas, *references)}
    rates = {beta: cells.identification.mean() for beta, cells in columns.items()}
    worst, best = min(betas, key=rates.__getitem__), max(references, key=rates.__getitem__)
    return estimate_gain(columns[worst], columns[best], relative=relative)


def compute_column_deviation(table: str, beta: float) -> float:
    """Return the standard deviation of one column's cells, in percentage points."""
    return float(100 * select_column(table, beta).identification.std(ddof=0))


def estimate_first_pair_rate(table: str, beta: float) -> Estimate:
    """Return the identification rate of the row that the averages leave out."""
    return estimate_identification(results(table, beta=beta, fold=FIRST_PAIR))
