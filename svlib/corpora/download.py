"""Fetching the open corpora from their publishers, on request."""

import hashlib
import re
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pooch

from svlib.corpora import subsets
from svlib.corpora.catalogue import get_data_directory
from svlib.errors import SvlibError, check_choice
from svlib.files import hash_bytes
from svlib.parallel import track_progress


class Archive(NamedTuple):
    """A published archive, and how it becomes a directory under the data directory."""

    url: str
    megabytes: int  # approximate
    directory: str
    member_pattern: str  # matches the end of each name to unpack, which becomes its path
    description: str
    sha256: str | None = None  # of the archive
    content_hash: str | None = None  # of the unpacked files: GitHub may recompress an archive
    reduce: Callable[[Path], None] | None = None  # deletes all but the subset


_OPENSLR = "https://www.openslr.org/resources/"
_CHAPTER_FILES = r"\d+/\d+/[\d-]+\.(flac|trans\.txt)"
_LIBRISPEECH_PARTS = {  # megabytes and SHA-256
    "dev-clean": (338, "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3"),
    "dev-other": (314, "12661c48e8c3fe1de2c1caa4c3e135193bfb1811584f11f569dd12645aa84365"),
    "test-clean": (347, "39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23"),
    "test-other": (329, "d09c181bba5cf717b3dee7d4d592af11a3ee3a09e08ae025c5506f6ebe961c29"),
}
_FULL_ARCHIVES = {
    f"librispeech-{part}": Archive(
        f"{_OPENSLR}12/{part}.tar.gz",
        megabytes,
        f"librispeech-{part}",
        rf"{part}/{_CHAPTER_FILES}|(LICENSE|SPEAKERS)\.TXT",
        f"All of LibriSpeech's {part}",
        sha256,
    )
    for part, (megabytes, sha256) in _LIBRISPEECH_PARTS.items()
}
_FULL_ARCHIVES["speechocean762-full"] = Archive(
    f"{_OPENSLR}101/speechocean762.tar.gz",
    521,
    "speechocean762-full",
    r"(train|test)/(wav\.scp|text|utt2spk|spk2age|spk2gender)|WAVE/\w+/\w+\.WAV|README\.md",
    "All of speechocean762",
    "876c34b828c2ebcc35ba2ff1ba5947d50e6b0162fc4a4af91db0942422b3bdd5",
)
ARCHIVES = {
    "speechocean762": _FULL_ARCHIVES["speechocean762-full"]._replace(
        directory="speechocean762",
        description="From each half, the 100 oldest speakers and their first 10 utterances",
        reduce=subsets.keep_oldest_speakers,
    ),
    "librispeech": _FULL_ARCHIVES["librispeech-test-clean"]._replace(
        directory="librispeech/test-clean",
        member_pattern=rf"{_CHAPTER_FILES}|LICENSE\.TXT",
        description="From test-clean, each speaker's 10 shortest utterances of 2 s or more in one "
        "chapter, and 4 in another",
        reduce=subsets.keep_two_chapters,
    ),
    "background": Archive(
        f"{_OPENSLR}12/train-clean-100.tar.gz",
        6387,
        "librispeech/background",
        r"\d+/\d+/\d+-\d+-0000\.flac|LICENSE\.TXT",
        "From train-clean-100, the first 5 s of the first utterance of four speakers in every five",
        "d4ddd1d5a6ab303066f14971d768ee43278a5f2a0aa43dc716b0e64ecbbbf6e2",
        reduce=subsets.keep_first_seconds,
    ),
    **_FULL_ARCHIVES,
    "speech-commands": Archive(
        "https://storage.googleapis.com/download.tensorflow.org/data/speech_commands_v0.01.tar.gz",
        1490,
        "speech-commands",
        r"\w+/\w+\.wav|LICENSE",
        "All of Speech Commands v0.01",
        "743935421bb51cccdb6bdd152e04c5c70274e935c82119ad7faeec31780d811d",
    ),
    "harper-valley": Archive(
        "https://github.com/cricketclub/gridspace-stanford-harper-valley/archive/"
        "0bd721e877c4a85d8c13ff837e68661ea6200a98.tar.gz",
        690,
        "harper-valley",
        r"audio/(agent|caller)/\w+\.wav|(metadata|transcript)/\w+\.json|LICENSE",
        "Up to 10 turns of 2.5 to 6 s from each speaker's calls in each collection round",
        content_hash="4a806e2d8f0181b7a81c1585583027d9eb4c5591e74e6674bd1dcb571290ad69",
        reduce=subsets.cut_call_turns,
    ),
    "room-responses": Archive(
        "https://github.com/itsmusician/IR-Library/archive/"
        "07cbb6f8779a4a448d02355c355f0cef8916b78d.tar.gz",
        1000,
        "room-responses",
        # The published models were trained without five of the 96 responses.
        r"(?<=b78d/Rooms/)(?!.*(Lobby Corner|Bleachers \(High|300 Level Exhibit.*Balloon Far))"
        r"(\w[^/\\:]*/)+\w[^/\\:]*\.wav|License\.md",
        "91 room impulse responses of IR-Library",
        content_hash="3617ecfe6f2172ac6d6d5a44ec8c0bcd7df61785fe7e012d9ce743b186cf42d6",
    ),
    "esc-10": Archive(
        "https://github.com/karolpiczak/ESC-50/archive/"
        "33c8ce9eb2cf0b1c2f8bcf322eb349b6be34dbb6.tar.gz",
        650,
        "esc-10",
        r"\d-[\w-]+\.wav|esc50\.csv|LICENSE",
        "The 400 noise clips of ESC-50 that are marked esc10",
        content_hash="e3aaa8eab1cff9deacb118ba5589efb5911932d51dc23812f7000daa83891de4",
        reduce=subsets.keep_esc10_clips,
    ),
}
ARCHIVES["harper-valley-calls"] = ARCHIVES["harper-valley"]._replace(
    directory="harper-valley-calls",
    description="40 whole calls, with both sides mixed, and the times of their turns",
    reduce=subsets.mix_calls,
)


def download_corpus(name: str) -> Path:
    """Fetch one of ``DOWNLOAD_NAMES``, verify it, and return its directory.

    The directory appears atomically, once it is complete. The archive is then deleted.
    """
    check_choice("name", name, ARCHIVES)
    archive, data_directory = ARCHIVES[name], get_data_directory()
    output_directory = data_directory / archive.directory
    work_directory = data_directory / f".{name}.download"
    if output_directory.exists():
        print(f"{output_directory} exists already. To fetch it again, delete it first.")
        return output_directory
    print(f"Fetching about {archive.megabytes:,} MB from {archive.url}", flush=True)
    pooch.get_logger().setLevel("WARNING")
    checksum_message = f"{archive.url} arrived with the wrong checksum. Try again."
    try:
        work_directory.mkdir(parents=True, exist_ok=True)
        archive_path = pooch.retrieve(
            archive.url, archive.sha256, "archive.tar.gz", work_directory, progressbar=True
        )
    except ValueError as error:
        raise SvlibError(checksum_message) from error
    except OSError as error:
        raise SvlibError(
            f"Could not fetch {archive.url}. Check the connection and the free space in "
            f"{data_directory}, and try again. ({error})"
        ) from error

    with tempfile.TemporaryDirectory(dir=work_directory) as temporary_directory:
        staging_directory = Path(temporary_directory, "corpus")
        try:
            content_hash = _unpack_archive(archive_path, archive.member_pattern, staging_directory)
        except (tarfile.TarError, EOFError, zlib.error):
            content_hash = ""
        if not content_hash or archive.content_hash not in (None, content_hash):
            Path(archive_path).unlink()
            raise SvlibError(checksum_message)
        if archive.reduce:
            archive.reduce(staging_directory)
        output_directory.parent.mkdir(exist_ok=True)
        staging_directory.rename(output_directory)
    shutil.rmtree(work_directory)
    print(f"Wrote {output_directory}")
    return output_directory


def _unpack_archive(archive_path: str, member_pattern: str, output_directory: Path) -> str:
    """Copy out the regular files that match, and return a digest of their names and content.

    No pattern matches ``..``, so no file can be written outside ``output_directory``.
    """
    file_hashes = []
    with tarfile.open(archive_path, "r|gz") as tar:
        for member in track_progress(tar, "Unpacking"):
            match = re.search(rf"(?:^|/)({member_pattern})\Z", member.name)
            if match and member.isfile() and (reader := tar.extractfile(member)):
                path, content = output_directory / match[1], reader.read()
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                file_hashes.append(f"{match[1]} {hash_bytes(content)}")
    return hashlib.sha256("\n".join(sorted(file_hashes)).encode()).hexdigest()
