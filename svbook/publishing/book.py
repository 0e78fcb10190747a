"""The book's pages, and the number and location of everything that has a label.

The built pages and the notebooks take their numbers from here, so the two always agree.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from docutils.nodes import make_id

from svbook.publishing.blocks import (
    FIGURE_LABEL,
    LABELLED_EQUATION,
    LITERAL,
    PROSE,
    TARGET,
    Block,
    parse_blocks,
)
from svlib.errors import SvlibError

PAGE_DIRECTORIES = ("chapters", "assignments", "appendices")
DIFFICULTIES = {
    "1": "★☆☆☆ minutes",
    "2": "★★☆☆ an hour",
    "3": "★★★☆ an afternoon",
    "4": "★★★★ project",
}
_HEADING = re.compile(r"^#+ +(.+)$", re.M)


@dataclass(frozen=True)
class Page:
    """One source file. ``name`` is its path in the book, without the suffix."""

    name: str
    text: str

    @cached_property
    def blocks(self) -> list[Block]:
        """The page's prose and top-level directives."""
        return parse_blocks(self.text)

    @property
    def directory(self) -> str:
        """The page's directory in the book; ``"."`` for the start page."""
        return posixpath.dirname(self.name) or "."

    @property
    def title(self) -> str:
        """The page's first heading."""
        prose = "".join(block.source for block in self.blocks if block.name == PROSE)
        heading = _HEADING.search(prose)
        return heading[1] if heading else self.name

    @property
    def notebook_name(self) -> str:
        """The file name of the page's notebook. All notebooks share one directory."""
        prefix = "assignment-" if self.directory == "assignments" else ""
        return f"{prefix}{posixpath.basename(self.name)}.ipynb"

    @property
    def number_prefix(self) -> str:
        """What precedes a figure's number: ``"5."`` in ``chapters/05-scoring``."""
        chapter = re.match(r"chapters/(\d+)", self.name)
        return f"{int(chapter[1])}." if chapter else ""


@dataclass(frozen=True)
class Target:
    """A labelled Section, Figure, Table, Equation or Exercise."""

    page: Page
    label: str
    kind: str
    number: str = ""
    title: str = ""

    @property
    def anchor(self) -> str:
        """The HTML id that Sphinx gives the label."""
        return make_id(f"equation-{self.label}" if self.kind == "Equation" else self.label)

    @property
    def citation(self) -> str:
        """The text of a link to the target, such as ``"Figure 5.2"`` or ``"(5.1)"``."""
        if self.kind == "Equation":
            return f"({self.number})"
        return f"{self.kind} {self.number}" if self.number else self.title

    def get_html_url(self, page_directory: str) -> str:
        """Return the target's URL relative to the built pages of ``page_directory``."""
        return f"{posixpath.relpath(self.page.name, page_directory)}.html#{self.anchor}"

    def get_notebook_url(self) -> str:
        """Return the target's URL relative to any notebook."""
        return f"{self.page.notebook_name}#{self.anchor}"


@dataclass(frozen=True)
class Book:
    """Pages by name, and targets by label. ``duplicates`` reuse an earlier target's label."""

    directory: Path
    pages: dict[str, Page]
    targets: dict[str, Target]
    duplicates: list[Target]

    def find_target(self, label: str, page: Page) -> Target | None:
        """Return the target of ``label``, preferring one on ``page``."""
        matches = (
            target for target in self.duplicates if (target.label, target.page) == (label, page)
        )
        return next(matches, self.targets.get(label))

    def number_figures(self, code: str, page: Page) -> str:
        """Replace each ``label="fig-det"`` in ``code`` by its number, ``label="Figure 1.2"``."""

        def format_argument(match: re.Match[str]) -> str:
            target = self.find_target(match[1], page)
            return f'label="{target.citation}"' if target else match[0]

        return FIGURE_LABEL.sub(format_argument, code)

    def format_exercise_title(self, block: Block, page: Page) -> str:
        """Return an exercise's number, title and difficulty."""
        target = self.find_target(block.options.get("label", ""), page)
        title = target.citation if target else "Exercise"
        if block.argument:
            title += f": {block.argument}"
        if difficulty := DIFFICULTIES.get(block.options.get("difficulty", "")):
            title += f' <span class="sv-difficulty">({difficulty})</span>'
        return title


def read_book(directory: Path) -> Book:
    """Read the start page and the pages in ``PAGE_DIRECTORIES``, and number their targets."""
    pages, targets, duplicates = {}, dict[str, Target](), []
    for subdirectory in (".", *PAGE_DIRECTORIES):
        for path in sorted((directory / subdirectory).glob("[!.]*.md")):
            page = read_page(directory, path.relative_to(directory).with_suffix("").as_posix())
            pages[page.name] = page
            for target in _find_targets(page):
                if targets.setdefault(target.label, target) is not target:
                    duplicates.append(target)
    return Book(directory, pages, targets, duplicates)


def read_page(directory: Path, name: str) -> Page:
    """Read the page ``name`` of the book in ``directory``."""
    path = directory / f"{name}.md"
    try:
        return Page(name, path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise SvlibError(f"{path}: the text is not UTF-8. Save it as UTF-8.") from error


def _find_targets(page: Page) -> Iterator[Target]:
    counts = Counter[str]()
    for kind, label, title in _find_labels(page.blocks):
        counts[kind] += 1
        number = "" if kind == "Section" else f"{page.number_prefix}{counts[kind]}"
        yield Target(page, label, kind, number, title)


def _find_labels(blocks: list[Block]) -> Iterator[tuple[str, str, str]]:
    """Yield the kind, label and title of each target, in order within each kind."""
    for block in blocks:
        if block.name == "code-cell":
            for label in FIGURE_LABEL.findall(block.body):
                yield "Figure" if label.startswith("fig-") else "Table", label, ""
        elif block.name == PROSE:
            for match in TARGET.finditer(block.source):
                heading = _HEADING.match(block.source[match.end() :].lstrip())
                yield "Section", match[1], heading[1] if heading else match[1]
            for match in LABELLED_EQUATION.finditer(block.source):
                yield "Equation", match[3], ""
        elif block.name not in (LITERAL, "eval-rst"):
            if block.name == "exercise" and "label" in block.options:
                yield "Exercise", block.options["label"], block.argument
            yield from _find_labels(parse_blocks(block.body))
