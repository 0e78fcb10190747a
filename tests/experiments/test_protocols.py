import shutil
from dataclasses import replace

import pytest

from svlib.corpora.catalogue import read_corpus
from svlib.corpora.corpus import Corpus, Utterance
from svlib.errors import SvlibError
from svlib.experiments.protocols import build_plan


@pytest.fixture
def build_corpus(sample):
    """Build a corpus of distinct segments, from each speaker's list of session sizes."""

    def build(*session_sizes):
        sources = (
            (item.path, (start / 100, start / 100 + 0.9))
            for start in range(10)
            for item in sample.utterances
        )
        utterances = []
        for speaker, sizes in enumerate(session_sizes):
            for session, size in enumerate(sizes):
                for index in range(size):
                    path, time_range = next(sources)
                    name = f"p{speaker}/{session}/{index:03}"
                    utterance = Utterance(name, f"p{speaker}", path, str(session))
                    utterances.append(replace(utterance, time_range=time_range))
        return Corpus("segments", "folders", tuple(utterances))

    return build


def list_trials(plan, describe=lambda utterance: utterance.path):
    return [
        [[list(map(describe, group)) for group in side] for side in (fold.enrolment, fold.tests)]
        + [fold.truth]
        for fold in plan.folds
    ]


def list_tested_ids(plan):
    return sorted(item.id for fold in plan.folds for test in fold.tests for item in test)


@pytest.mark.parametrize(
    ("protocol", "fold_count", "test_count", "test_size", "relation"),
    [
        ("thesis", 1, 1, 2, "same session"),
        ("rotate", 5, 1, 2, "same session"),
        ("pairs", 29, 1, 2, "same session"),
        ("sessions", 1, 1, 1, "different sessions"),
        ("cross-session", 1, 1, 1, "different sessions"),
        ("holdout", 5, 2, 1, "mixed sessions"),
    ],
)
@pytest.mark.parametrize("enrolment_count", [None, 3])
def test_build_plan_disjoint_enrolment_and_tests(
    sample, protocol, fold_count, test_count, test_size, relation, enrolment_count
):
    utterances = (
        replace(item, session=str(item.id.endswith("sa1"))) for item in sample.utterances[:40]
    )
    corpus = replace(sample, utterances=tuple(utterances))
    plan = build_plan(corpus, protocol, enrolment_count=enrolment_count)
    assert len({str(fold.tests) for fold in plan.folds}) == fold_count
    assert plan.session_relation == relation
    for fold in plan.folds:
        assert [len(group) for group in fold.enrolment] == [enrolment_count or 8] * 4
        assert [len(group) for group in fold.tests] == [test_size] * 4 * test_count
        for test, truth in zip(fold.tests, fold.truth, strict=True):
            assert not set(test) & set(fold.enrolment[truth])
            assert {item.speaker for item in test + fold.enrolment[truth]} == {plan.speakers[truth]}


def test_build_plan_named_protocols_follow_name_order(sample, build_corpus):
    thesis = build_plan(sample)
    assert (thesis.protocol, thesis.session_relation) == ("thesis", "sessions not labelled")
    assert {name[-3:] for name in list_tested_ids(thesis)} == {"sa1", "sa2"}

    corpus = build_corpus([2, 10], [2, 10])
    first_speaker = list(corpus.utterances[:12])
    fold = build_plan(corpus, "rotate").folds[1]
    assert fold.tests[0] == first_speaker[2:4]
    assert fold.enrolment[0] == first_speaker[:2] + first_speaker[4:10]
    plan = build_plan(corpus, "sessions")
    assert plan.folds[0].enrolment[0] == first_speaker[2:10]
    assert plan.folds[0].tests[:2] == [first_speaker[:1], first_speaker[1:2]]
    assert list(plan.left_out) == ["p0/1/008", "p0/1/009", "p1/1/008", "p1/1/009"]
    assert build_plan(replace(corpus, default_protocol="rotate")).protocol == "rotate"


@pytest.mark.parametrize(
    ("session_sizes", "enrolment_size", "test_counts"),
    [
        ([6, 4], 6, [4]),
        ([1, 1], 1, [1, 1]),
        ([10, 4], 8, [4]),
        ([1] * 10, 8, [2]),
        ([30, 20, 5], 8, [25, 30]),
    ],
)
def test_build_plan_default_separates_sessions(
    build_corpus, session_sizes, enrolment_size, test_counts
):
    plan = build_plan(build_corpus(session_sizes, session_sizes, [10]))
    assert (plan.protocol, plan.session_relation) == ("cross-session", "different sessions")
    assert plan.speakers == ["p0", "p1"]
    assert "two sessions" in plan.left_out["p2"]
    assert [fold.truth.count(1) for fold in plan.folds] == test_counts
    for fold in plan.folds:
        assert len(fold.enrolment[0]) == enrolment_size
        enrolled = {(item.speaker, item.session) for group in fold.enrolment for item in group}
        assert not enrolled & {(item.speaker, item.session) for (item,) in fold.tests}


def test_build_plan_explicit_enrolment_count_is_exact(build_corpus):
    plan = build_plan(build_corpus([6, 4], [5, 5], [4, 4]), enrolment_count=5)
    assert plan.speakers == ["p0", "p1"]
    assert {len(group) for fold in plan.folds for group in fold.enrolment} == {5}
    assert [fold.truth for fold in plan.folds] == [[0] * 4 + [1] * 5, [1] * 5]


def test_build_plan_holdout_tests_every_utterance_once(build_corpus):
    corpus = build_corpus([53], [10])
    plan = build_plan(corpus)
    assert (plan.protocol, plan.session_relation, plan.left_out) == ("holdout", "same session", {})
    assert list_tested_ids(plan) == [item.id for item in corpus.utterances]
    smallest = build_plan(build_corpus([9], [9]))
    assert {len(group) for fold in smallest.folds for group in fold.enrolment} == {8}


@pytest.mark.parametrize("session_sizes", [[20], [10, 10], [3] * 6])
def test_build_plan_default_ignores_names(build_corpus, session_sizes):
    corpus = build_corpus(session_sizes, session_sizes)
    renamed = [
        replace(item, id=item.id[::-1], session=str(9 - int(item.session)))
        for speaker_utterances in corpus.by_speaker().values()
        for item in speaker_utterances[::-1]
    ]
    expected, actual = (
        list_trials(build_plan(variant), lambda item: (item.path, item.time_range))
        for variant in (corpus, replace(corpus, utterances=tuple(renamed)))
    )
    assert actual == expected


@pytest.mark.parametrize(
    ("pattern", "kaldi_speaker", "protocol"),
    [
        ("1{s}/{n}/1{s}-{n}-0000.flac", "{speaker}", "cross-session"),
        ("1{s}/{n}/1{s}-{n}-0000.flac", "{speaker}-{session}", "cross-session"),
        ("wav/id1000{s}/video{n}/00001.wav", "{speaker}", "cross-session"),
        ("p{s}/day{n}/take.flac", "speaker-{speaker}", "cross-session"),
        ("p{s}/{n}.flac", "{speaker}", "holdout"),
        ("train/dr1/{speaker}/{sentence}.wav", "{speaker}", "thesis"),
    ],
)
def test_build_plan_same_trials_from_tree_kaldi_and_manifest(
    copy_sample, tmp_path, pattern, kaldi_speaker, protocol
):
    tree = read_corpus(copy_sample(pattern, beside=()))
    tables = {"wav.scp": "", "utt2spk": "", "list.csv": "path,speaker\n"}
    for index, item in enumerate(tree.utterances):
        tables["wav.scp"] += f"u{index:02} flac -c -d -s '{item.path}' |\n"
        tables["utt2spk"] += f"u{index:02} {kaldi_speaker.format_map(vars(item))}\n"
        tables["list.csv"] += f"{item.path},{item.speaker}\n"
    for name, text in tables.items():
        (tmp_path / name).write_text(text)
    expected = build_plan(tree)
    for plan in (build_plan(read_corpus(path)) for path in (tmp_path, tmp_path / "list.csv")):
        assert (plan.protocol, list_trials(plan)) == (protocol, list_trials(expected))


def test_build_plan_too_few_utterances(copy_sample):
    root = copy_sample("p{s}/{n}.flac", speakers=3)
    (root / "p1/4.phn").write_text("0 1 zz")
    assert build_plan(read_corpus(root), "rotate", requires_labels=False).speakers[1] == "p1"
    plan = build_plan(read_corpus(root), "rotate")
    assert (plan.speakers, list(plan.left_out)) == (["p0", "p2"], ["p1/4", "p1"])
    shutil.copy(root / "p2/0.flac", root / "p2/1.flac")
    with pytest.raises(SvlibError, match="(?s)at least two speakers.*unknown phone.*p2: rotate"):
        build_plan(read_corpus(root), "rotate")


def test_build_plan_one_directory_of_speakers(copy_sample):
    with pytest.raises(SvlibError, match="If study is a directory of speakers"):
        build_plan(read_corpus(copy_sample("study/{s}/{n}.flac")))


def test_build_plan_invalid_settings(sample):
    with pytest.raises(SvlibError, match="thesis, rotate, pairs, sessions"):
        build_plan(sample, "random")
    with pytest.raises(SvlibError, match="enrolment_count must be an integer"):
        build_plan(sample, enrolment_count=0)
