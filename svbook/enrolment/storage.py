"""Where a reader's recordings are stored, and how they are listed and removed."""

import shutil
from pathlib import Path

import platformdirs

from svlib.cache import clear_cache, get_cache_directory
from svlib.corpora import AUDIO_SUFFIXES
from svlib.errors import check_choice
from svlib.files import hash_file

_LEGACY_CACHE_NAME = "svlib.systems.fusion._heard"  # where version 0.1 cached each voice


def get_voices_directory() -> Path:
    """Return the default directory for recordings, which is outside every copy of the book."""
    return Path(platformdirs.user_data_dir("svlib"), "my-voices")


def count_recordings(directory: Path) -> dict[str, int]:
    """Return the number of recordings of each speaker in ``directory``, which need not exist."""
    return {
        speaker_directory.name: sum(
            path.suffix.lower() in AUDIO_SUFFIXES for path in speaker_directory.rglob("[!.]*")
        )
        for speaker_directory in sorted(directory.glob("[!.]*"))
        if speaker_directory.is_dir()
    }


def remove_speaker(directory: Path, name: str) -> None:
    """Delete a speaker's recordings, and clear the cache.

    The cache holds features of those recordings and of any test of that voice. Its keys do not
    identify a speaker, so all of it is cleared.
    """
    check_choice("name", name, count_recordings(directory))
    shutil.rmtree(directory / name)
    clear_cache()
    shutil.rmtree(get_cache_directory() / _LEGACY_CACHE_NAME, ignore_errors=True)


def move_recordings(source_directory: Path, directory: Path) -> int:
    """Move every file of ``source_directory`` into ``directory``, overwriting none.

    Returns
    -------
    The number of files moved.
    """
    paths = [path for path in sorted(source_directory.rglob("*")) if path.is_file()]
    for path in paths:
        destination = directory / path.relative_to(source_directory)
        if destination.exists() and hash_file(destination) != hash_file(path):
            destination = destination.with_stem(f"{path.stem}-{hash_file(path)[:12]}")
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, destination)
    return len(paths)
