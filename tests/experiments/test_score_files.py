import numpy as np
import pandas as pd
import pytest

from svlib import SvlibError
from svlib.experiments.score_files import (
    format_score_file,
    read_score_file,
    read_trial_list,
    write_score_file,
)

EXPECTED_PAIRS = [["a", "b"], ["a", "c"]]


@pytest.fixture
def write_file(tmp_path):
    def write(text, encoding="utf-8"):
        path = tmp_path / "trials.txt"
        path.write_bytes(text.encode(encoding))
        return path

    return write


def get_id_pairs(trials):
    return np.array(trials.ids, object)[trials.pairs].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "1 a b\n0 a c\n",
        "a b target\na c nontarget\n",
        "a b 1\na c 0",
        "\ufeff\r\n a\tb  TARGET \r\n\r\na c\tNonTarget\r\n",
        '"a" "b" "target"\r"a" "c" "nontarget"\r',
        "Test Label Model\nb 1 a\nc 0 a\n",
    ],
)
def test_read_trial_list_layouts(write_file, text):
    trials = read_trial_list(write_file(text))
    assert get_id_pairs(trials) == EXPECTED_PAIRS
    assert trials.is_target.tolist() == [True, False]


def test_read_trial_list_keeps_ids_as_text(write_file):
    trials = read_trial_list(write_file('0024 NA\n"my file.wav" 李%20明\n'))
    assert get_id_pairs(trials) == [["0024", "NA"], ["my file.wav", "李%20明"]]
    assert trials.is_target is None


@pytest.mark.parametrize(
    ("text", "has_ids", "has_labels"),
    [
        ("model\ttest\tscore\tlabel\na\tb\t1.0\ttarget\na\tc\t-0.25\tnontarget\n", True, True),
        ("a b 1\na c -0.25\n", True, False),
        ("a b 1.00000 target\na c -0.25000 nontarget\n", True, True),
        ("a b 1.0 target 9 9 0.1 0.1\na c -0.25 nontarget 9 9 0.1 0.1\n", True, True),
        ("a b 1 1.000000\na c 0 -0.250000\n", True, True),
        ("1 a b\n-2.5e-1 a c\n", True, False),
        ("1 target\n-0.25 nontarget\n", False, True),
    ],
    ids=["svlib", "kaldi", "wespeaker", "as-norm", "speechbrain", "score-first", "compute-eer"],
)
def test_read_score_file_layouts(write_file, text, has_ids, has_labels):
    trials = read_score_file(write_file(text))
    assert trials.scores.tolist() == [1, -0.25]
    assert get_id_pairs(trials) == EXPECTED_PAIRS if has_ids else trials.pairs is None
    assert trials.is_target.tolist() == [True, False] if has_labels else trials.is_target is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "is empty"),
        ("a,b,0.5\n", "separated by spaces or tabs"),
        ("model test score\n", "no trials"),
        ("a b 0.5\n\na c nan\n", "line 3: the score must be a finite number.*'nan'"),
        ("a b 0.5\na c -inf\n", "line 2: the score"),
        ("a b 0.5\na c 0,5\n", "line 2: the score.*'0,5'"),
        ("a b 0.5 target\na c 0.1 non", "line 2: the label.*'non'"),
        ("a b 0.5 target\na c 0.1\n", "line 2: expected 4 columns, got 3"),
        ("1 a b\n0 a c\n", "as in a trial list"),
    ],
)
def test_read_score_file_names_cause(write_file, text, message):
    with pytest.raises(SvlibError, match=f"trials.txt.*{message}"):
        read_score_file(write_file(text))


def test_read_trial_list_names_unreadable_file(write_file, tmp_path):
    with pytest.raises(SvlibError, match="not UTF-8"):
        read_trial_list(write_file("1 a b\n", "utf-16"))
    with pytest.raises(SvlibError, match="absent.txt"):
        read_trial_list(tmp_path / "absent.txt")


def test_format_score_file_encodes_names():
    text = format_score_file(["=a b", "李-明"], ['50%"', "-x+y"], [0.1, -2.0], [True, False])
    assert text == (
        "model\ttest\tscore\tlabel\n%3Da%20b\t50%25%22\t0.1\ttarget\n李-明\t%2Dx+y\t-2.0\tnontarget\n"
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_format_score_file_matches_pandas(dtype):
    scores = np.array([0.1, 1 / 3, -1e-7, 1e20], dtype)
    table = pd.DataFrame({"model": "a", "test": "b", "score": scores, "label": "target"})
    expected = table.to_csv(sep="\t", index=False, lineterminator="\n")
    assert format_score_file(table.model, table.test, table.score, table.label) == expected


def test_write_score_file_round_trip(write_file, tmp_path):
    trials = read_score_file(write_file('"a b" @c%41 0.30000000000000004\n'))
    write_score_file(trials, tmp_path / "out.tsv")
    copy = read_score_file(tmp_path / "out.tsv")
    assert get_id_pairs(copy) == [["a b", "@c%41"]]
    assert copy.scores.tolist() == [0.1 + 0.2]
    assert b"\r" not in (tmp_path / "out.tsv").read_bytes()
