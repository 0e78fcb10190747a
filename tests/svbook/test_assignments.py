"""The assignments' checks, on each page's starter, its solution, and typical wrong answers."""

import ast
import re

import jupytext
import numpy as np
import pytest

from svbook import assignments
from svbook.assignments import challenge
from svbook.assignments.checks import Check, CheckError, call_function, compare_arrays, run_checks
from svbook.paths import BOOK_DIRECTORY
from svbook.publishing.book import read_book
from svbook.publishing.export import export_notebook
from svlib import SvlibError
from svlib.metrics import Estimate

FUNCTION_NAMES = {
    "1-mfcc": ("split_frames", "build_mel_filters", "compute_cepstra", "compute_deltas"),
    "2-viterbi": ("decode_states", "align_frames", "decode_network"),
    "3-em": ("run_e_step", "run_m_step", "run_em"),
    "4-map": ("collect_statistics", "adapt_means", "adapt_variances", "score_trial"),
    "5-plda": ("estimate_covariances", "diagonalise_covariances", "score_speaker"),
}
PAGE_NAMES = (*FUNCTION_NAMES, "6-challenge")

# By page: the solution's text, its replacement, the check that must fail, and part of the message.
WRONG_ANSWERS = {
    "1-mfcc": [
        ("length // 2)", "(0, length))", "Framing", "t * hop"),
        ("pre_emphasis * np", "0.97 * np", "Pre-emphasis", "pre_emphasis="),
        ("filters / filters.sum(axis=0)", "filters", "Mel filters", "sums to 1"),
        ("filters / filters.sum(axis=0)", "filters.T", "Mel filters", "shape (24, 257)"),
        ("frames * window", "frames", "Cepstra", "not windowed"),
        ("[1] + 1)[:-1]", "[1])", "Cepstra", "symmetric"),
        ("- 1))) ** 2", "- 1)))", "Cepstra", "not squared"),
        ("10 * np.log10", "np.log", "Cepstra", "natural logarithm"),
        ("np.arange(1, coefficient_count + 1)", "np.arange(coefficient_count)", "Cepstra", "not 0"),
        ("np.maximum(power @ filters, 1e-10)", "power @ filters", "Cepstra of silence", "Floor"),
        (', mode="edge"', "", "Deltas", "Repeat"),
        ("sum(k * padded", "sum(-k * padded", "Deltas", "sign"),
    ],
    "2-viterbi": [
        ("+ log_transitions", "+ log_transitions.T", "HMM decoding", "from i to j"),
        ("log_initial + log_emissions[0]", "log_emissions[0]", "HMM decoding", "log_initial"),
        ("states[::-1]", "states", "HMM decoding", "reversed"),
        ("pointers[states[-1]]", "pointers[0]", "HMM decoding", "backtrace"),
        ("scores.max(), s", "np.log(np.exp(scores).max()), s", "A long sequence", "underflows"),
        ("return scores[-1], f", "return scores.max(), f", "Forced alignment", "ends in the last"),
        ("-np.inf, None", "-np.inf, []", "More phones than frames", "None"),
        (".max() - penalty", ".max()", "Network decoding", "penalty"),
        ("np.argsort(starts)", "range(len(starts))", "Arcs in any order", ""),
    ],
    "3-em": [
        ("np.log(weight) - (", "-(", "E step", "weights were omitted"),
        ("2 * np.pi * covariance", "covariance", "E step", "2π"),
        ("log_densities.mean()", "log_densities.sum()", "E step", "not the sum"),
        (
            "logsumexp(log_joints, axis=1, keepdims=True)",
            "np.log(np.exp(log_joints).sum(axis=1, keepdims=True))",
            "E step with an outlier",
            "underflows",
        ),
        ("offsets.T * column", "offsets.T * column**2", "M step", "once"),
        ("occupancies / len(frames)", "occupancies", "M step", "sum to 1"),
        ("ridge * np.eye(len(mean))", "ridge", "Regularisation", "diagonal"),
        ("history = [log_likelihood]", "history = []", "Iteration", "shape (4,), expected (5,)"),
    ],
    "4-map": [
        ("responsibilities.T @ frames**2", "(responsibilities.T @ frames)**2", "Statistics", "sec"),
        (
            "(first_order + relevance * ubm.means) / (counts + relevance)",
            "first_order / counts",
            "Means",
            "without the prior",
        ),
        ("(first_order +", "(first_order / counts * counts +", "A mean without frames", "divide"),
        (
            "adapt_means_solution(ubm, statistics, relevance) **",
            "ubm.means **",
            "Variances",
            "adap",
        ),
        (
            "(second_order +",
            "(second_order / counts * counts +",
            "A variance without frames",
            "divide",
        ),
        ("np.mean(numerators", "np.sum(numerators", "Log-likelihood ratio", "not the sum"),
        ("numerators - denominators", "numerators", "Log-likelihood ratio", "Subtract"),
    ],
    "5-plda": [
        ("count = len(embeddings)", "count = len(embeddings) - 1", "Covariances", "one less"),
        ("means[indices] - e", "means[speakers] - e", "Covariances", "IndexError at line"),
        ("embeddings.mean(axis=0)", "means.mean(axis=0)", "Unequal numbers of embeddings", "count"),
        ("variances[::-1]", "variances", "Joint diagonalisation", "descending"),
        ("rotation[:, ::-1]", "rotation", "Joint diagonalisation", "order of variances"),
        ("whitening @ rotation", "rotation", "Joint diagonalisation", "variance of 1"),
        (" + np.log1p(uncertainty)", "", "One enrolment embedding", "log determinants"),
        ("len(enrolment), t", "1, t", "Several enrolment embeddings", "as one embedding"),
        (
            "solution(between, within)\n",
            "solution(np.linalg.inv(np.linalg.inv(between)), within)\n",
            "A singular between-speaker covariance",
            "LinAlgError",
        ),
    ],
}


def read_page(page_name):
    return (BOOK_DIRECTORY / "assignments" / f"{page_name}.md").read_text(encoding="utf-8")


def read_code_cells(page_name):
    cells = jupytext.reads(read_page(page_name), "md:myst").cells
    return [cell.source for cell in cells if cell.cell_type == "code"]


def check_page(page_name, suffix, *, seed=0, original="", replacement=""):
    """Check the page's functions whose names end in ``suffix``, after one edit of the solution."""
    cells, namespace = read_code_cells(page_name), {}
    sources = [cell for cell in cells if "raise NotImplementedError" in cell]
    if suffix:
        solution = next(cell for cell in cells if "\nreport = " in cell).partition("\nreport = ")[0]
        assert not original or solution.count(original) == 1
        sources = [solution.replace(original, replacement)]
    exec("\n".join([cells[0], *sources]), namespace)
    functions = [namespace[name + suffix] for name in FUNCTION_NAMES[page_name]]
    return getattr(assignments, f"check_{page_name[2:]}")(*functions, seed=seed)


@pytest.fixture(scope="module")
def development():
    return assignments.load_development_set()


@pytest.mark.parametrize("page_name", FUNCTION_NAMES)
def test_starter_fails_every_check(page_name):
    report = check_page(page_name, "")
    assert (report.marks, report.max_marks) == (0, 60)
    assert set(report.failures.values()) == {"Not implemented."}


@pytest.mark.parametrize("page_name", FUNCTION_NAMES)
def test_solution_passes_with_other_seeds(page_name):
    for seed in range(1, 11):
        report = check_page(page_name, "_solution", seed=seed)
        assert report.marks == 60, report


@pytest.mark.parametrize(
    ("page_name", "original", "replacement", "title", "advice"),
    [(page_name, *answer) for page_name, answers in WRONG_ANSWERS.items() for answer in answers],
)
def test_wrong_answer_fails_with_advice(page_name, original, replacement, title, advice):
    report = check_page(page_name, "_solution", original=original, replacement=replacement)
    assert advice in report.failures[title]
    assert report.marks < report.max_marks


@pytest.mark.parametrize("page_name", PAGE_NAMES)
def test_marking_scheme_sums_to_100(page_name):
    scheme = read_page(page_name).partition("## Marking scheme")[2]
    rows = re.findall(r"^\| (.+?) \| (.+) \| (\d+) \|$", scheme, re.M)
    assert sum(int(marks) for _, _, marks in rows) == 100
    assert rows[0][::2] == ("Checks", "20" if page_name == "6-challenge" else "60")


@pytest.mark.parametrize("page_name", PAGE_NAMES)
def test_handout_has_the_starter_and_no_solution(page_name):
    book = read_book(BOOK_DIRECTORY)
    page = book.pages[f"assignments/{page_name}"]
    text = export_notebook(book, page, {}, with_solutions=False).text
    assert "raise NotImplementedError" in text
    assert "_solution" not in text


@pytest.mark.parametrize("page_name", PAGE_NAMES)
def test_solution_does_not_replace_a_student_function(page_name):
    statements = ast.parse("\n".join(read_code_cells(page_name))).body
    names = [node.name for node in statements if isinstance(node, ast.FunctionDef)]
    assert len(names) == len(set(names))


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ([1, np.nan], r"x\[1\] is nan, expected 2 \(1 of 2 values differ\)"),
        ([[1, 2]], r"shape \(1, 2\), expected \(2,\)"),
        ([1j, 2], "real numbers"),
        (["1", "2"], "real numbers"),
        ([[1], [1, 2]], "different lengths"),
        (None, "returned None"),
    ],
)
def test_compare_arrays_describes_a_malformed_result(result, message):
    with pytest.raises(CheckError, match=message):
        compare_arrays("x", call_function(lambda: result), [1, 2])


def test_call_function_protects_the_arguments():
    values = np.ones(2)
    call_function(lambda array: np.negative(array, out=array), values)
    assert values.tolist() == [1, 1]


def test_report_lists_marks_and_failures():
    def check_result(function, generator):
        compare_arrays("x", call_function(function), 1)

    checks = [Check("One", 5, check_result, lambda: 1), Check("Two", 10, check_result, lambda: 2)]
    assert repr(run_checks(checks, 0)).splitlines() == [
        "pass  5/5  One",
        "FAIL  0/10 Two",
        "           x is 2, expected 1.",
        "Checks: 5 of 15 marks",
    ]


def test_challenge_partitions_are_disjoint():
    partitions = [
        [utterances[0].speaker for utterances in challenge.select_speakers("sample", name)]
        for name in ("training", "development", "test")
    ]
    assert list(map(len, partitions)) == [6, 5, 5]
    assert len(set().union(*partitions)) == 16


def test_challenge_names_the_missing_download():
    with pytest.raises(SvlibError, match="svlib download speechocean762"):
        assignments.load_development_set("full")


def test_held_out_trials_are_unseen_and_depend_on_the_seed(development):
    enrolments = []

    def score_by_position(enrolment, tests):
        enrolments.append([signal.tobytes() for signals in enrolment for signal in signals])
        return np.repeat(np.eye(len(enrolment)), len(tests) // len(enrolment), axis=0)

    for seed in (1, 2):
        assert assignments.evaluate_held_out(score_by_position, seed=seed).eer.value > 0.3
    groups = development.training + development.trials.enrolment
    assert {signal.tobytes() for signals in groups for signal in signals}.isdisjoint(enrolments[0])
    assert set(enrolments[0]) != set(enrolments[1])


@pytest.mark.parametrize(
    ("transform", "advice"),
    [
        (lambda scores: scores + np.random.default_rng().normal(size=scores.shape), "Seed"),
        (lambda scores: scores - scores.mean(axis=0), "other tests"),
        (lambda scores: scores - scores.mean(axis=1, keepdims=True), "other enrolled speakers"),
        (lambda scores: scores * np.nan, "finite"),
        (lambda scores: scores.T, "shape"),
        (lambda scores: -scores, "A higher score"),
        (lambda scores: scores, "less than the baseline's"),
    ],
)
def test_challenge_rejects_a_wrong_system(development, transform, advice):
    def score_trials(enrolment, tests):
        return transform(assignments.score_baseline(enrolment, tests))

    report = assignments.check_challenge(score_trials, development.trials)
    assert advice in " ".join(report.failures.values())


def test_challenge_page_fails_the_starter_and_passes_the_solution():
    namespace = {}
    exec("\n".join(read_code_cells("6-challenge")[:-1]), namespace)
    assert namespace["report"].marks == 20
    starter = assignments.check_challenge(namespace["score_trials"], namespace["development"])
    assert starter.marks == 0


@pytest.mark.parametrize(
    ("change", "marks"), [((-0.1, -0.2, -0.01), 30), ((-0.1, -0.2, 0), 15), ((0, 0, 0), 0)]
)
def test_held_out_marks_follow_the_paired_interval(change, marks):
    eer = Estimate(0.1, 0, 0.2)
    assert assignments.HeldOutResult(eer, eer, Estimate(*change)).marks == marks
