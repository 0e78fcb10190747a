"""Building, rebuilding and previewing, on books of a page or two."""

import os
import shutil
import subprocess
import sys

import pytest
from PIL import Image

from svbook.publishing.build import build_book
from svlib import SvlibError
from svlib.sources import PACKAGE_DIRECTORY

PAGE = """---
jupytext:
  text_representation: {extension: .md, format_name: myst}
kernelspec: {name: python3, display_name: Python 3}
---
# A page

```{code-cell} ipython3
from svlib.probe import answer
```

The answer is {eval}`answer`.
"""


def write_single_page(directory, text):
    for name in ("chapters", "assignments", "appendices"):
        shutil.rmtree(directory / name)
    (directory / "_toc.yml").write_text("format: jb-book\nroot: index\n")
    (directory / "index.md").write_text(text)


def test_build_follows_library_changes_and_keeps_failing(example_book, tmp_path, run_build):
    shutil.copytree(PACKAGE_DIRECTORY, tmp_path / "svlib", ignore=shutil.ignore_patterns("data"))
    write_single_page(example_book, PAGE)

    def build_with(probe_source):
        (tmp_path / "svlib" / "probe.py").write_text(probe_source)
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return run_build(example_book, cwd=tmp_path, env=environment)

    assert build_with("answer = 'first'").returncode == 0
    assert ">first<" in (example_book / "_build/html/index.html").read_text(encoding="utf-8")
    for _ in range(2):
        process = build_with("answer = 1 / 0")
        assert process.returncode != 0 and "ZeroDivisionError" in process.stderr


def test_build_renumbers_citations_in_an_unchanged_page(example_book, run_build):
    write_single_page(example_book, "# Start\n\nSee {eq}`eq-b`.\n")
    (example_book / "_toc.yml").write_text(
        "format: jb-book\nroot: index\nchapters:\n  - file: chapters/02-other\n"
    )
    (example_book / "chapters").mkdir()
    for equations, expected in (("b", "(2.1)"), ("ab", "(2.2)")):
        text = "".join(f"$$\n{name}\n$$ (eq-{name})\n\n" for name in equations)
        (example_book / "chapters/02-other.md").write_text(f"# Other\n\n{text}")
        process = run_build(example_book)
        assert process.returncode == 0, process.stderr
        assert f">{expected}</a>" in (example_book / "_build/html/index.html").read_text("utf-8")


def test_build_rejects_an_unknown_label(example_book, run_build):
    write_single_page(example_book, "# Start\n\nSee {numref}`fig-absent`.\n")
    process = run_build(example_book)
    assert process.returncode != 0 and "fig-absent" in process.stderr


def test_build_book_rejects_a_small_corpus_first(copy_sample, tmp_path, monkeypatch):
    monkeypatch.setenv("SVLIB_CORPUS", str(copy_sample(speakers=2)))
    with pytest.raises(SvlibError, match="three speakers"):
        build_book(tmp_path / "book")
    assert not (tmp_path / "book").exists()


def test_preview_executes_only_the_named_page(example_book, tmp_path):
    chapter_path = example_book / "chapters/05-scoring.md"
    chapter_path.write_text(chapter_path.read_text("utf-8").replace("rate = 0.5", "1 / 0"), "utf-8")
    source_paths = set(example_book.rglob("*"))
    output_directory = tmp_path / "preview"
    command = [sys.executable, "-m", "svbook.preview", "index", "--book", example_book]
    process = subprocess.run([*command, "--output", output_directory], capture_output=True)
    assert process.returncode == 0 and b"WARNING" not in process.stderr, process.stderr
    html = (output_directory / "html/index.html").read_text("utf-8")
    assert "Figure 5.2" in html and "05-scoring.html#scoring-rule" in html
    phone, desktop = (
        Image.open(output_directory / f"index-{layout}-01.png") for layout in ("phone", "desktop")
    )
    assert phone.width <= 390 < desktop.width
    assert set(example_book.rglob("*")) == source_paths
