import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from svlib import SvlibError, evaluate, read_corpus
from svlib.systems import Background, make_system, read_background, write_background

SETTINGS = {"gmm": {"components": 4}, "hmm": {"components": 1}, "ubm": {"components": 8}}


@pytest.fixture(scope="module")
def training_corpus(sample):
    """Two sentences from each of the last thirteen speakers, who include one of small_corpus."""
    return replace(sample, utterances=sample.utterances[32::5])


@pytest.fixture(scope="module", params=SETTINGS)
def fitted_system(request, training_corpus):
    return make_system(request.param, **SETTINGS[request.param]).fit_background(training_corpus)


@pytest.fixture
def model_path(tmp_path):
    arrays = {"means": np.arange(12.0).reshape(3, 4)}
    path = tmp_path / "model.npz"
    write_background(Background("ubm", {"components": 3}, ["corpus"], ["mark"], arrays), path)
    return path


def rewrite_model(path, metadata_changes, **extra_arrays):
    with np.load(path) as archive:
        arrays = dict(archive)
    metadata = json.loads(arrays["metadata"].item()) | metadata_changes
    np.savez(path, **arrays | extra_arrays | {"metadata": np.array(json.dumps(metadata).encode())})


def test_save_model_round_trip_keeps_scores(fitted_system, sample, tmp_path):
    corpus, path = sample.only(sample.speakers[:3]), tmp_path / "model.npz"
    fitted_system.save_model(path)
    settings = {"components": 4} if fitted_system.name == "gmm" else {}
    loaded_system = make_system(fitted_system.name, model=path, **settings)
    assert repr(loaded_system) == repr(fitted_system)
    for name, array in fitted_system.background.arrays.items():
        np.testing.assert_array_equal(loaded_system.background[name], array, strict=True)
    expected, evaluation = (
        evaluate(corpus, system=system, enrolment_count=4)
        for system in (fitted_system, loaded_system)
    )
    np.testing.assert_array_equal(evaluation.trials.scores, expected.trials.scores)
    assert evaluation.identification.value == 1
    assert str(path) in evaluation.summary()["background"]
    assert str(path) in repr(evaluation)


def test_evaluate_rejects_background_speaker(fitted_system, small_corpus):
    with pytest.raises(SvlibError, match=f"fitted on speaker {small_corpus.speakers[3]}"):
        evaluate(small_corpus, system=fitted_system)


def test_speaker_overlap_follows_people_and_not_directory_names(copy_sample, tmp_path):
    source = copy_sample("{s}/{n}.flac", speakers=4, beside=())

    def build_corpus(directory, speakers, sentences):
        for name, speaker in speakers.items():
            (tmp_path / directory / name).mkdir(parents=True, exist_ok=True)
            for sentence in sentences:
                shutil.copy(source / f"{speaker}/{sentence}.flac", tmp_path / directory / name)
        return read_corpus(tmp_path / directory)

    training_corpus = build_corpus("training", {"alice": 0, "bob": 1}, range(3))
    system = make_system("gmm", components=2).fit_background(training_corpus)
    other_people = build_corpus("other", {"alice": 2, "bob": 3}, range(3))
    assert evaluate(other_people, system=system, enrolment_count=2).trials.scores.shape == (6, 2)

    renamed_copy = build_corpus("renamed", {"carol": 2, "dave": 1}, range(3))
    with pytest.raises(SvlibError, match="fitted on speaker dave"):
        evaluate(renamed_copy, system=system, enrolment_count=2)

    shutil.rmtree(tmp_path / "training")
    new_recordings = build_corpus("training", {"alice": 0, "carol": 2}, range(5, 8))
    with pytest.raises(SvlibError, match="fitted on speaker alice"):
        evaluate(new_recordings, system=system, enrolment_count=2)


def test_read_background_rejects_other_format_version(model_path):
    rewrite_model(model_path, {"format_version": 99})
    with pytest.raises(SvlibError, match="model.npz: format_version is 99"):
        read_background(model_path)


@pytest.mark.parametrize(
    "changes", [{"settings": [1]}, {"system": 3}, {"corpora": None}, {"speaker_marks": "mark"}]
)
def test_read_background_rejects_malformed_metadata(model_path, changes):
    rewrite_model(model_path, changes)
    with pytest.raises(SvlibError, match="model.npz: damaged"):
        read_background(model_path)


def test_read_background_rejects_pickled_array(model_path):
    rewrite_model(model_path, {}, objects=np.array([{"key": 1}], object))
    with pytest.raises(SvlibError, match="model.npz: damaged, or not a model file"):
        read_background(model_path)


def test_write_background_rejects_object_array_and_keeps_existing_file(model_path):
    content, background = model_path.read_bytes(), read_background(model_path)
    with pytest.raises(ValueError, match="pickle"):
        write_background(replace(background, arrays={"objects": np.array([{}])}), model_path)
    assert model_path.read_bytes() == content
    assert list(model_path.parent.iterdir()) == [model_path]


def test_read_background_never_returns_damaged_content(model_path):
    content, expected = model_path.read_bytes(), read_background(model_path)
    damaged_contents = [content[:length] for length in range(0, len(content), 16)]
    for index, byte in enumerate(content):
        for mask in (0x01, 0xFF):
            damaged_contents.append(content[:index] + bytes([byte ^ mask]) + content[index + 1 :])
    for damaged_content in damaged_contents:
        model_path.write_bytes(damaged_content)
        try:
            background = read_background(model_path)
            means = background["means"]
        except SvlibError as error:
            assert "model.npz" in str(error)
            assert "None" not in str(error)
        else:  # the byte was in a field that is never read, such as a date
            assert replace(background, arrays={}) == replace(expected, arrays={})
            np.testing.assert_array_equal(means, expected["means"])


@pytest.mark.parametrize(
    ("name", "file_name", "message"),
    [
        ("gmm", "model.npz", "a model for ubm, not for gmm"),
        ("segment", "model.npz", "has no background"),
        ("ubm", "absent.npz", "absent.npz: No such file"),
    ],
)
def test_make_system_rejects_unsuitable_model(model_path, name, file_name, message):
    with pytest.raises(SvlibError, match=message):
        make_system(name, model=model_path.with_name(file_name))


def test_model_without_required_array_is_named(model_path, recording):
    system = make_system("ubm", model=model_path)
    with pytest.raises(SvlibError, match="model.npz: the model lacks the array"):
        system.enrol([[system.features(recording)]])
