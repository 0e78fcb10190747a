"""The feature searches at full size (chapter 7). Boundaries are the labels' unless a row says."""

import pandas as pd

from svbook.analysis import analyse_subset
from svbook.tables.experiments import HALVES, MATCHED_CHANNELS, describe_experiment, get_experiment
from svbook.tables.recipe import Recipe, Rows, build_grid
from svbook.tables.subsets import (
    FIXED_BOUNDARIES,
    SUBSET_SIZES,
    THESIS_SUBSET_SIZES,
    get_greedy_search,
    get_greedy_subset,
    get_scorer,
)
from svlib.cache import cached
from svlib.experiments import (
    Subset,
    draw_random_subsets,
    evaluate_subsets,
    search_exhaustively,
    select_best_by_size,
    select_best_subset,
)
from svlib.features import FEATURE_NAMES
from svlib.metrics import Trials, difference, estimate_rate
from svlib.systems import Segment

_PRUNE_COUNT = 3  # the thesis drops so many features after stage one on TIMIT
_TIE_MARGIN = 1e-9  # an equal rate may differ in its last bit


def _search_all_subsets(channel: str, *sizes: int) -> pd.DataFrame:
    scorer = get_scorer("development", channel)
    parts = [cached(search_exhaustively)(scorer, sizes=[size]) for size in sizes or SUBSET_SIZES]
    return pd.concat(parts, ignore_index=True)


def _select_subset(channel: str, search: str) -> Subset:
    if search == "none":
        return FEATURE_NAMES
    if search == "exhaustive":
        return select_best_subset(_search_all_subsets(channel))
    prune_count = _PRUNE_COUNT if search == "pruned" else 0
    return select_best_subset(get_greedy_search("development", channel, prune_count))


def compute_greedy_search(corpus: str, channel: str, prune: int) -> Rows:
    """Every candidate of every stage, each stage's best first."""
    description = describe_experiment(corpus, channel, FIXED_BOUNDARIES)
    return get_greedy_search(corpus, channel, prune).assign(**description, prune=prune)


def compute_search_dimensions(corpus: str, channel: str) -> Rows:
    """The analyses of section 4.4.3, along the path that the development speakers chose."""
    rows = []
    for size in SUBSET_SIZES:
        subset = get_greedy_subset(size, channel)
        row = describe_experiment(corpus, channel, FIXED_BOUNDARIES)
        row |= {"size": size, "feature": subset[-1]}
        for name, estimate in analyse_subset(get_scorer(corpus, channel), subset).items():
            row |= estimate.to_columns(name)
        rows.append(row)
    return rows


def compute_exhaustive_search(channel: str, size: int) -> Rows:
    """All subsets of one size on development speakers, and their best on test speakers."""
    search, greedy = _search_all_subsets(channel, size), get_greedy_search("development", channel)
    rates, best_subset = search["rank_eer"], select_best_subset(search)
    stage_rate = select_best_by_size(greedy)["rank_eer"][size - 1]
    row = describe_experiment("development", channel, FIXED_BOUNDARIES) | {
        "size": size,
        "subsets": len(search),
        "subset": " ".join(best_subset),
        "median": rates.median(),
        "worst": rates.max(),
        "greedy": stage_rate,
        "better_than_stage": int((rates < stage_rate - _TIE_MARGIN).sum()),
        "better_than_choice": int((rates < greedy["rank_eer"].min() - _TIE_MARGIN).sum()),
    }
    for corpus, column in zip(HALVES, ("rank_eer", "on_test"), strict=True):
        trials = get_scorer(corpus, channel).score_trials(best_subset)
        row |= estimate_rate(trials, "rank_eer").to_columns(column)
    return [row]


def compute_chosen_sets(channel: str, search: str, corpus: str) -> Rows:
    """Each search's choice on development speakers, scored again with and without the network."""

    def score_choice(search: str, boundaries: str) -> Trials:
        subset = _select_subset(channel, search)
        if boundaries == "labels":
            return get_scorer(corpus, channel).score_trials(subset)
        ordered_subset = tuple(name for name in FEATURE_NAMES if name in subset)
        return get_experiment(corpus, channel).run(Segment(subset=ordered_subset)).trials

    rows, subset = [], _select_subset(channel, search)
    references = {"none": [], "exhaustive": ["none", "greedy"]}.get(search, ["none"])
    for boundaries in ("labels", "network"):
        trials = score_choice(search, boundaries)
        row = describe_experiment(corpus, channel, f"boundaries={boundaries!r}")
        row |= {"boundaries": boundaries, "search": search}
        row |= {"size": len(subset), "subset": " ".join(subset)}
        row |= estimate_rate(trials, "rank_eer").to_columns("rank_eer")
        for reference in references:
            change = difference(trials, score_choice(reference, boundaries), "rank_eer")
            row |= change.to_columns(f"minus_{reference}")
        rows.append(row)
    return rows


def compute_subset_transfer(channel: str, kind: str) -> Rows:
    """Both halves' rank EERs: 300 random subsets of the thesis's size, or the 100 best of all."""
    subsets = draw_random_subsets(THESIS_SUBSET_SIZES[channel], 300)
    if kind == "best":
        ranking = _search_all_subsets(channel).sort_values("rank_eer", kind="stable")
        subsets = [tuple(subset.split()) for subset in ranking["subset"][:100]]
    rates = {half: evaluate_subsets(get_scorer(half, channel), subsets) for half in HALVES}
    description = describe_experiment("test", channel, FIXED_BOUNDARIES)
    description["corpus"] = "speechocean762"
    return pd.DataFrame(rates).assign(size=list(map(len, subsets)), kind=kind, **description)


RECIPES = [
    Recipe(
        "greedy_search",
        compute_greedy_search,
        build_grid(corpus=HALVES, channel=MATCHED_CHANNELS, prune=[0])
        + build_grid(corpus=HALVES, channel=["clean"], prune=[_PRUNE_COUNT]),
        check={"corpus": "test", "channel": "telephone", "prune": 0},
    ),
    Recipe(
        "search_dimensions",
        compute_search_dimensions,
        build_grid(corpus=HALVES, channel=MATCHED_CHANNELS),
        check={"corpus": "test", "channel": "clean"},
        corpora=HALVES,
    ),
    Recipe(
        "exhaustive_search",
        compute_exhaustive_search,
        build_grid(channel=MATCHED_CHANNELS, size=SUBSET_SIZES),
        check={"channel": "clean", "size": 2},
        corpora=HALVES,
    ),
    Recipe(
        "chosen_sets",
        compute_chosen_sets,
        build_grid(
            channel=["clean"], search=["none", "greedy", "pruned", "exhaustive"], corpus=HALVES
        )
        + build_grid(channel=["telephone"], search=["none", "greedy", "exhaustive"], corpus=HALVES),
        check={"channel": "clean", "search": "greedy", "corpus": "test"},
        corpora=HALVES,
    ),
    Recipe(
        "subset_transfer",
        compute_subset_transfer,
        build_grid(channel=MATCHED_CHANNELS, kind=["random", "best"]),
        check={"channel": "clean", "kind": "random"},
        corpora=HALVES,
    ),
]
