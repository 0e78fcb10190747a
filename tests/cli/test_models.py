import json
import shutil

import numpy as np
import pytest

import svlib
from svlib.cli.main import main
from svlib.models import DEFAULT_ENCODER_PATH
from svlib.sources import is_library_modified
from svlib.systems import BACKGROUND_DIRECTORY, UbmSystem


def run_command(*arguments):
    return main(list(map(str, arguments)))


@pytest.fixture
def corpora(copy_sample, sample, tmp_path):
    """Directories of six training speakers and of two others."""
    training = copy_sample("{speaker}/take-{n}.flac", speakers=8, beside=())
    (tmp_path / "others").mkdir()
    for speaker in sample.speakers[6:8]:
        shutil.move(training / speaker, tmp_path / "others")
    return training, tmp_path / "others"


@pytest.mark.parametrize("system", ["ubm", "ivector", "fusion"])
def test_train_writes_a_model_that_evaluate_uses_and_names(system, corpora, tmp_path, capsys):
    training, others = corpora
    model = tmp_path / "my-model.npz"
    assert run_command("train", training, "--system", system, "--output", model) == 0
    capsys.readouterr()
    assert run_command("evaluate", others, "--model", model, "--json") == 0
    result = json.loads(capsys.readouterr().out)
    assert result["system"] == system
    assert result["identification"] > 0.8  # chance is 0.5
    assert f"{model} (corpus: 6 speakers" in result["background"]
    assert run_command("evaluate", training, "--model", model) == 2
    assert "was fitted on speaker" in capsys.readouterr().err


def test_train_writes_an_encoder_that_embed_uses(corpora, tmp_path, capsys):
    pytest.importorskip("torch").set_num_threads(1)  # two spin for minutes on a busy machine
    training, others = corpora
    encoder, output = tmp_path / "encoder.onnx", tmp_path / "embeddings.npz"
    assert (
        run_command("train", others, "--system", "xvector", "--output", encoder, "--steps", 1) == 0
    )
    assert not is_library_modified()  # which would switch the cache off
    assert run_command("embed", others, "--system", encoder, "--output", output) == 0
    path = svlib.read_corpus(others).utterances[0].path
    embedding = np.load(output)["embeddings"][0]
    np.testing.assert_allclose(embedding, svlib.embed(path, system=str(encoder)), atol=1e-6)
    assert embedding @ svlib.embed(path) < 0.5  # not the shipped encoder's
    assert run_command("evaluate", others, "--model", encoder) == 2
    assert "was fitted on speaker" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--system", "segment", "--output", "model.npz"], "nothing to train"),
        (["--system", "ubm", "--output", "model.onnx"], "only --system xvector"),
        (["--system", "ubm", "--output", "model.npz", "--steps", "5"], "--steps needs"),
        (["--system", "ubm", "--output", "notes.txt"], "holds something else"),
    ],
)
def test_train_refuses_before_any_work(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("notes")
    assert run_command("train", "sample", *arguments) == 2
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["notes"]


def test_background_writes_outside_the_package(tmp_path, monkeypatch, copy_sample):
    monkeypatch.setattr(UbmSystem, "training_corpora", (str(copy_sample()),))
    monkeypatch.chdir(tmp_path)
    shipped = (BACKGROUND_DIRECTORY / "ubm.npz").read_bytes()
    assert run_command("background", "ubm") == 0
    assert "2 speakers" in UbmSystem.load_model(tmp_path / "ubm.npz").describe_background()
    assert (BACKGROUND_DIRECTORY / "ubm.npz").read_bytes() == shipped


def test_embed_writes_a_row_for_each_usable_utterance(copy_sample, tmp_path, capsys):
    directory, output = copy_sample(beside=()), tmp_path / "embeddings"
    utterances = svlib.read_corpus(directory).utterances
    utterances[3].path.write_bytes(b"")
    assert run_command("embed", directory, "--output", output) == 0
    assert utterances[3].id in capsys.readouterr().err
    archive = np.load(output)
    assert archive["ids"].tolist() == [each.id for each in utterances if each != utterances[3]]
    cosines = archive["embeddings"] @ archive["embeddings"].T
    is_same_speaker = np.equal.outer(archive["speakers"], archive["speakers"])
    assert cosines[is_same_speaker].mean() > cosines[~is_same_speaker].mean() + 0.2
    assert run_command("embed", directory, "--output", utterances[0].path) == 2


def test_embed_refuses_what_has_no_embedding(signal):
    with pytest.raises(svlib.SvlibError, match="not one finite vector"):
        svlib.embed(signal, system="pfs")
    with pytest.raises(svlib.SvlibError, match="no speech"):
        svlib.embed(np.sin(0.3 * np.arange(32_000)))


def test_onnx_system_scores_plain_cosines(sample):
    first, second = (utterance.path for utterance in sample.utterances[:2])
    answer = svlib.compare(first, second, system=str(DEFAULT_ENCODER_PATH), threshold=0)
    assert answer.score == pytest.approx(svlib.embed(first) @ svlib.embed(second), abs=1e-5)
