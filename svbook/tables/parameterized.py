"""The paper's experiments on 100 speakers, and some that go past it (chapters 9 and 10)."""

import functools

import pandas as pd

from svbook.tables.experiments import MATCHED_CHANNELS, get_experiment, summarise_evaluation
from svbook.tables.files import results
from svbook.tables.paper import BETAS, FIRST_PAIR
from svbook.tables.recipe import Recipe, Rows, build_grid
from svlib.experiments import Experiment, estimate_identification, run_sweep
from svlib.metrics import difference
from svlib.systems import MfccBaselineSystem, ParameterizedSystem

SURFACE_GRID = {"alpha": (2, 3, 4, 6, 8), "beta": (1.0, 1.2, 1.5, 1.7, 2.0, 2.5, 3.5, 5.0)}
MFCC_BASELINES = {
    "MFCC": MfccBaselineSystem(),
    "MFCC, log first": MfccBaselineSystem(log_first=True),
    "MFCC, 300 to 3400 Hz": MfccBaselineSystem(band=(300.0, 3400.0)),
    "20 MFCCs, 0 to 8000 Hz": MfccBaselineSystem(coefficients=20, band=(0.0, 8000.0)),
}


def select_pair_folds(experiment: Experiment, pairs: str) -> list[str]:
    """Return the fold names of Table 1's ``"first"`` row, or of the ``"others"``."""
    names = [fold.name for fold in experiment.plan.folds]
    return [name for name in names if (name == FIRST_PAIR) == (pairs == "first")]


def get_chosen_point(channel: str) -> pd.Series:
    """Return the surface's row that identifies most. A tie goes to the lowest alpha, then beta."""
    surface = results("warp_surface", channel=channel)
    return surface.loc[surface.identification.idxmax()]


def compute_mixture_sizes(components: int) -> Rows:
    """Error rates against the number of Gaussians, on development speakers."""
    system = ParameterizedSystem(components=components)
    evaluation = get_experiment("development", "telephone").run(system)
    return [summarise_evaluation(evaluation) | {"components": components}]


def compute_mixture_em(floor: float, em_iterations: int, seed: int) -> Rows:
    """Each fold with and without EM, under our variance floor and a low one, from three seeds."""
    system = ParameterizedSystem(floor=floor, em_iterations=em_iterations, seed=seed)
    return run_sweep(get_experiment("test", "telephone"), [system])


def compute_warp_pairs(beta: float | str, pairs: str) -> Rows:
    """The paper's Table 1 over the standard line, and one more column with MFCCs."""
    experiment = get_experiment("test", "telephone", "pairs")
    system = MfccBaselineSystem() if isinstance(beta, str) else ParameterizedSystem(beta=beta)
    return run_sweep(experiment, [system], select_pair_folds(experiment, pairs))


def compute_warp_surface(channel: str, alpha: int, beta: float) -> Rows:
    """Identification against both parameters, on development speakers."""
    system = ParameterizedSystem(alpha=alpha if beta != 1 else 1, beta=beta)  # 1 is always uniform
    cells = run_sweep(get_experiment("development", channel), [system])
    row = cells.iloc[0][["corpus", "protocol", "channel", "line", "settings"]].to_dict()
    row |= {"alpha": alpha, "beta": beta, "target_trials": cells.target_trials.sum()}
    return [row | estimate_identification(cells).to_columns("identification")]


def compute_warp_baselines(corpus: str, channel: str) -> Rows:
    """The paper's point, ours, and MFCCs; ``gain`` is in identification, over the paper's point."""
    point = get_chosen_point(channel)
    systems = {
        "paper's point": ParameterizedSystem(),
        "chosen point": ParameterizedSystem(alpha=int(point.alpha), beta=float(point.beta)),
        **MFCC_BASELINES,
    }
    experiment = get_experiment(corpus, channel)
    evaluations = {name: experiment.run(system) for name, system in systems.items()}
    reference = evaluations["paper's point"].trials
    return [
        summarise_evaluation(evaluation)
        | {"features": name}
        | difference(evaluation.trials, reference, "identification").to_columns("gain")
        for name, evaluation in evaluations.items()
    ]


_define_recipe = functools.partial(Recipe, requires_labels=False)
RECIPES = [
    _define_recipe(
        "mixture_sizes",
        compute_mixture_sizes,
        build_grid(components=[1, 2, 4, 8, 16, 32, 64]),
        check={"components": 2},
        corpora=("development",),
    ),
    _define_recipe(
        "mixture_em",
        compute_mixture_em,
        build_grid(floor=[0.3, 0.01], em_iterations=[0, 10], seed=[0, 1, 2]),
        check={"floor": 0.3, "em_iterations": 10, "seed": 0},
        corpora=("test",),
    ),
    _define_recipe(
        "warp_pairs",
        compute_warp_pairs,
        build_grid(beta=[*BETAS, "mfcc"], pairs=["first", "others"]),
        check={"beta": 1.7, "pairs": "first"},
        corpora=("test",),
    ),
    _define_recipe(
        "warp_surface",
        compute_warp_surface,
        build_grid(channel=MATCHED_CHANNELS, **SURFACE_GRID),
        check={"channel": "telephone", "alpha": 3, "beta": 2.0},
        corpora=("development",),
    ),
    _define_recipe(
        "warp_rivals",
        compute_warp_baselines,
        build_grid(corpus=["test", "librispeech"], channel=MATCHED_CHANNELS),
        check={"corpus": "librispeech", "channel": "telephone"},
    ),
]
