"""The hold-out rules of the shipped encoder, on a miniature data directory."""

import hashlib
from pathlib import Path

import pytest

from svlib.corpora.corpus import Corpus, Utterance
from svlib.errors import SvlibError
from svlib.training import list_held_out_files, loop, recipe

ROOM_NAMES = [f"building{building}/room{room}.wav" for building in range(8) for room in range(2)]
CLIP_NAMES = [f"1-{source}-{take}-0.wav" for source in range(8) for take in "AB"]


def create_files(directory, names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()


def sort_by_digest(names):
    return sorted(names, key=lambda name: hashlib.sha256(name.encode()).digest())


def build_corpus(name):
    """Return 120 speakers, of whom the first five are ineligible where a rule applies."""
    utterances = []
    for index in range(120):
        for take in range(1 if index < 5 else 50):
            session = str(take % 2)
            path = Path(f"part{index % 2}", str(index), session, f"{take}.wav")
            utterances.append(Utterance(f"{index}-{take}", str(index), path, session))
    return Corpus(name, "folders", tuple(utterances))


def test_list_held_out_files_selects_whole_buildings(tmp_path):
    create_files(tmp_path, ROOM_NAMES)
    buildings = sort_by_digest(f"building{index}" for index in range(8))[:2]
    assert [path.parent.name for path in list_held_out_files(tmp_path)] == sorted(2 * buildings)


def test_list_held_out_files_selects_whole_source_recordings(tmp_path):
    create_files(tmp_path, CLIP_NAMES)
    sources = sort_by_digest("01234567")[:2]
    assert [path.name[2] for path in list_held_out_files(tmp_path)] == sorted(2 * sources)


def test_list_held_out_files_rejects_missing_download(tmp_path):
    with pytest.raises(SvlibError, match="esc-10: no WAV files"):
        list_held_out_files(tmp_path / "esc-10")


def test_read_training_corpora_excludes_held_out_speakers(monkeypatch):
    monkeypatch.setattr(recipe, "read_corpus", build_corpus)
    corpora, names = recipe.read_training_corpora(), [str(index) for index in range(120)]
    assert [set(names) - set(corpus.speakers) for corpus in corpora] == [
        set(sort_by_digest(names[5:])[:100]),
        set(sort_by_digest(names[5::2])[:15] + sort_by_digest(names[6::2])[:15]),
        set(),
        set(sort_by_digest(names)[:25]),
    ]
    assert max(map(len, corpora[0].by_speaker().values())) == 45


def test_train_shipped_encoder_omits_held_out_files(monkeypatch, tmp_path):
    create_files(
        tmp_path / "room-responses", [name.replace("/", f"/{name[8]}") for name in ROOM_NAMES]
    )
    create_files(tmp_path / "esc-10", CLIP_NAMES)
    create_files(tmp_path, ["speech-commands/_background_noise_/pink.wav"])
    used_names = set()

    def record_files(corpora, output_path, *, room_directory, noise_directory):
        used_names.update(
            path.name for path in [*room_directory.iterdir(), *noise_directory.iterdir()]
        )

    monkeypatch.setenv("SVLIB_DATA", str(tmp_path))
    monkeypatch.setattr(recipe, "read_corpus", build_corpus)
    monkeypatch.setattr(loop, "train_encoder", record_files)
    recipe.train_shipped_encoder(tmp_path / "encoder.onnx")
    held_out = [
        *list_held_out_files(tmp_path / "room-responses"),
        *list_held_out_files(tmp_path / "esc-10"),
    ]
    assert used_names == {path.name for path in tmp_path.rglob("*.wav") if path not in held_out}
