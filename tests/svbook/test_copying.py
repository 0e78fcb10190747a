"""Updating a reader's copy of the book."""

import json

import pytest

from svbook.publishing import copying
from svbook.publishing.synchronisation import MANIFEST_NAME
from svlib import SvlibError
from svlib.files import hash_bytes
from svlib.sources import PACKAGE_DIRECTORY

OLD_FILES = {"index.md": "old start", "same.md": "same", "chapters/11-rivals.md": "old chapter"}
NEW_FILES = {"index.md": "new start", "same.md": "same", "chapters/11-baselines.md": "new chapter"}


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory


def read_files(directory):
    paths = (path for path in directory.rglob("[!.]*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_text() for path in paths}


@pytest.fixture(params=["with a manifest", "by version 0.1"])
def old_copy(request, tmp_path, monkeypatch):
    """A copy of the old files, while the installed book has the new ones."""
    directory = tmp_path / "copy"
    if request.param == "with a manifest":
        monkeypatch.setattr(copying, "BOOK_DIRECTORY", write_files(tmp_path / "old", OLD_FILES))
        copying.copy_book(directory)
    else:
        write_files(directory, OLD_FILES)
        hashes = {name: hash_bytes(text.encode()) for name, text in OLD_FILES.items()}
        (tmp_path / "hashes.json").write_text(json.dumps(hashes))
        monkeypatch.setattr(copying, "_LEGACY_MANIFEST_PATH", tmp_path / "hashes.json")
    monkeypatch.setattr(copying, "BOOK_DIRECTORY", write_files(tmp_path / "new", NEW_FILES))
    return directory


def test_copy_book_updates_unedited_files_and_keeps_the_rest(old_copy):
    own_files = {"same.md": "edited", "notes.md": "mine", "chapters/my-voices/ann/1.wav": "speech"}
    write_files(old_copy, own_files)
    assert copying.copy_book(old_copy) == [old_copy / "same.md"]
    assert read_files(old_copy) == NEW_FILES | own_files


@pytest.mark.parametrize("name", ["index.md", "chapters/11-rivals.md"])
def test_copy_book_stops_at_an_edit_of_a_changed_or_removed_file(old_copy, name):
    write_files(old_copy, {name: "edited"})
    with pytest.raises(SvlibError, match=rf"(?s){name}.*Move them out"):
        copying.copy_book(old_copy)
    assert read_files(old_copy) == OLD_FILES | {name: "edited"}

    (old_copy / name).unlink()
    assert copying.copy_book(old_copy) == []
    assert read_files(old_copy) == NEW_FILES
    write_files(old_copy, {"index.md": "edited again"})
    assert copying.copy_book(old_copy) == [old_copy / "index.md"]


def test_copy_book_omits_recordings_and_generated_files(tmp_path, monkeypatch):
    private_names = ("chapters/my-voices/ann/1.wav", "_build/a.html", ".ipynb_checkpoints/a.md")
    source = write_files(tmp_path / "new", NEW_FILES | dict.fromkeys(private_names, "private"))
    monkeypatch.setattr(copying, "BOOK_DIRECTORY", source)
    copying.copy_book(tmp_path / "copy")
    assert read_files(tmp_path / "copy") == NEW_FILES


def test_copy_book_deletes_nothing_outside_the_directory(tmp_path):
    manifest = json.dumps({"../other.txt": hash_bytes(b"text")})
    write_files(tmp_path, {"other.txt": "text", f"copy/{MANIFEST_NAME}": manifest})
    copying.copy_book(tmp_path / "copy")
    assert (tmp_path / "other.txt").exists()


def test_copy_book_refuses_the_installed_package():
    with pytest.raises(SvlibError, match="is inside"):
        copying.copy_book(PACKAGE_DIRECTORY / "copy")
    assert not (PACKAGE_DIRECTORY / "copy").exists()
