import re

import pandas as pd
import pytest

from svbook.claims import (
    HELD,
    INCONSISTENT,
    NOT_HELD,
    TOPICS,
    UNDECIDED,
    judge_range,
    judge_size,
    load_claims,
    measures,
)
from svbook.claims.evaluator import evaluate_claim
from svbook.paths import BOOK_DIRECTORY
from svbook.tables import results
from svlib import SvlibError
from svlib.metrics import Estimate

ENTRY = {"section": "Paper 1", "claim": "A gain", "published": "14%", "target": "label"}
CELL = {"table": "gains", "column": "gain", "where": {"case": "small"}, "unit": "points"}


@pytest.fixture(scope="module")
def claims():
    return [claim for topic in TOPICS for claim in load_claims(topic)]


@pytest.fixture
def gains_table(tmp_path, monkeypatch):
    rows = [("small", 0.05, 0.03, 0.07), ("large", 0.25, 0.20, 0.30)]
    table = pd.DataFrame(rows, columns=["case", "gain", "gain_low", "gain_high"])
    table.assign(corpus="toy", line="simulated").to_csv(tmp_path / "gains.csv", index=False)
    monkeypatch.setenv("SVLIB_RESULTS", str(tmp_path))


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (1.5, 2.5, HELD),
        (0, 2, UNDECIDED),
        (0, 4, UNDECIDED),
        (-1, 0.9, NOT_HELD),
        (3.1, 4, NOT_HELD),
    ],
)
def test_judge_range_verdicts(low, high, expected):
    assert judge_range(Estimate((low + high) / 2, low, high), above=1, below=3) == expected


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(2, 11, HELD), (12, 15, HELD), (-1, 11, UNDECIDED), (2, 9, NOT_HELD), (-15, -11, NOT_HELD)],
)
def test_judge_size_verdicts(sign, low, high, expected):
    estimate = Estimate(sign * (low + high) / 2, *sorted((sign * low, sign * high)))
    assert judge_size(estimate, sign * 10) == expected


def test_evaluate_claim_gain_below_stated_size(gains_table):
    assert evaluate_claim(ENTRY | CELL | {"above": 0}).verdict == HELD
    claim = evaluate_claim(ENTRY | CELL | {"size": 0.14})
    assert claim.verdict == NOT_HELD
    assert claim.ours == "5.0 points (3.0 to 7.0); the same direction, but smaller"
    assert claim.corpus == "toy, simulated line"


def test_evaluate_claim_unpaired_difference(gains_table):
    claim = evaluate_claim(ENTRY | CELL | {"minus": {"case": "large"}, "above": 0})
    assert (claim.ours, claim.verdict) == ("−20.0 points (−27.0 to −13.0)", NOT_HELD)


@pytest.mark.parametrize(("minimum", "expected"), [(2**17 - 1, HELD), (2**17, NOT_HELD)])
def test_evaluate_claim_exact_count(minimum, expected):
    entry = ENTRY | {"function": "count_searched_subsets", "minimum": minimum}
    assert evaluate_claim(entry).verdict == expected


@pytest.mark.parametrize(
    "test", [{}, {"abov": 0}, {"above": 0, "size": 0.1}, {"verdict": HELD}], ids=str
)
def test_evaluate_claim_invalid_test(gains_table, test):
    with pytest.raises(SvlibError):
        evaluate_claim(ENTRY | CELL | test)


def test_load_claims_known_verdicts(claims):
    verdicts = {claim.claim: claim.verdict for claim in claims}
    assert verdicts["Over the simulated line, the thesis's six features beat all 17"] == NOT_HELD
    assert verdicts["A second feature lowers the EER"] == HELD
    assert verdicts["Classes found by k-means beat the manner classes"] == UNDECIDED
    assert verdicts["The length of the window"] == INCONSISTENT
    assert 15 <= sum(claim.is_leading for claim in claims) <= 25


def test_load_claims_intervals_have_units(claims):
    assert not [claim.ours for claim in claims if re.search(r"\d \(−?\d", claim.ours)]


def test_load_claims_targets_exist(claims):
    pages = (path.read_text(encoding="utf-8") for path in BOOK_DIRECTORY.glob("chapters/*.md"))
    labels = {label for page in pages for label in re.findall(r"^\((.+)\)=$", page, re.M)}
    assert {claim.target for claim in claims} - labels == set()


def test_compute_min_rank_eer_hand_worked():
    # The ROC line runs from (FA, FR) = (1/9900, 1/100) to (1/99, 0).
    assert measures.compute_min_rank_eer(100) == pytest.approx(1 / 198)


def test_estimate_column_gain_worst_over_best():
    means = results("warp_pairs").query("fold != '0,1'").groupby("beta").identification.mean()
    gain = measures.estimate_column_gain("warp_pairs", [1.0, 1.7], [2.5, 5.0], relative=True)
    assert gain.value == pytest.approx(means[1.0] / means[2.5] - 1)


@pytest.mark.parametrize("channel", ["clean", "telephone"])
def test_exhaustive_search_table_complete_and_never_behind_greedy(channel):
    rows = results("exhaustive_search", channel=channel)
    assert rows["subsets"].sum() == 2**17 - 1
    assert (rows["rank_eer"] <= rows["greedy"]).all()
    assert ((rows["rank_eer"] < rows["greedy"]) == (rows["better_than_stage"] > 0)).all()
