"""The one export from pages to ``.ipynb`` notebooks, with or without their solutions."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import jupytext
import nbformat
from docutils.nodes import make_id
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from svbook.publishing.blocks import FIGURE_LABEL, Block, parse_blocks
from svbook.publishing.book import Book, Page, read_book
from svbook.publishing.markdown import MarkdownConverter, format_anchor
from svbook.publishing.synchronisation import plan_update
from svbook.publishing.values import InlineValues, read_values
from svlib.errors import SvlibError

_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}
_HIDDEN_TAGS = {"hide-input", "remove-input", "hide-cell", "remove-cell"}
_INSTRUCTIONS = (
    "*Run all cells to get the figures, sounds and sliders. The numbers in the text come from the "
    "book's own run, and do not follow your edits. A link to another notebook expects it "
    "in the same directory as this one.*"
)


class Notebook(NamedTuple):
    """The JSON text of a notebook, and a description of each part that could not be converted."""

    text: str
    problems: list[str]


def export_notebook(
    book: Book, page: Page, values: InlineValues, *, with_solutions: bool = True
) -> Notebook:
    """Convert ``page`` to a notebook that needs no extension, and whose text needs no kernel.

    Parameters
    ----------
    values : the text to substitute for the page's ``{eval}`` expressions
    with_solutions : if False, an empty cell replaces each solution
    """
    converter = MarkdownConverter(book, page, values)
    cells: list[NotebookNode] = []
    solution_start = None  # the index of the open solution's first cell
    for item in _read_items(page):
        if not isinstance(item, Block):
            anchors = [format_anchor(make_id(label)) for label in FIGURE_LABEL.findall(item.source)]
            _append_markdown(cells, "".join(anchors))
            is_hidden = bool(_HIDDEN_TAGS & set(item.metadata.get("tags", [])))
            metadata = {"jupyter": {"source_hidden": True}}
            cells.append(
                new_code_cell(
                    book.number_figures(item.source, page),
                    metadata=metadata if is_hidden or solution_start is not None else {},
                )
            )
        elif item.name == "solution-start":
            solution_start = len(cells)
            cells.append(new_code_cell("# Your answer"))
        elif item.name == "solution-end" and solution_start is not None:
            solution = cells[solution_start + 1 :]
            cells[solution_start + 1 :] = _collapse_solution(solution) if with_solutions else []
            solution_start = None
        else:
            _append_markdown(cells, converter.convert_block(item), is_new=item.name == "exercise")
    if solution_start is not None:
        raise SvlibError(f"{page.name}.md: a solution-start has no solution-end. Add one.")
    if any(cell.cell_type == "code" for cell in cells) and cells[0].cell_type == "markdown":
        title = re.compile(r"^# .*$", re.M)
        cells[0].source = title.sub(rf"\g<0>\n\n{_INSTRUCTIONS}", cells[0].source, count=1)
    for index, cell in enumerate(cells):
        cell.id = f"cell-{index}"
    # book.js uses these to redirect the links of a notebook that is downloaded from a website.
    html_paths = {other.notebook_name: f"{other.name}.html" for other in book.pages.values()}
    notebook_metadata = _METADATA | {"svbook": {"pages": html_paths}}
    text = nbformat.writes(new_notebook(cells=cells, metadata=notebook_metadata))
    return Notebook(text + "\n", converter.problems)


def export_book(book_directory: Path, *, with_solutions: bool) -> dict[str, bytes]:
    """Return the content of every page's notebook, by file name, and report any problems."""
    book = read_book(book_directory)
    files = {}
    for page in book.pages.values():
        values = read_values(book_directory, page)
        notebook = export_notebook(book, page, values, with_solutions=with_solutions)
        files[page.notebook_name] = notebook.text.encode()
        if notebook.problems:
            count = len(notebook.problems)
            print(f"{page.name}.md: {notebook.problems[0]} (1 of {count})", file=sys.stderr)
    return files


def write_handouts(book_directory: Path, output_directory: Path) -> list[Path]:
    """Write every notebook, without solutions, into ``output_directory``.

    Raises
    ------
    SvlibError
        If a notebook there has been edited. Nothing is written in that case.
    """
    files = export_book(book_directory, with_solutions=False)
    update = plan_update(output_directory, files)
    if edited_names := [name for name in update.edited + update.conflicts if name in files]:
        raise SvlibError(
            f"{output_directory / edited_names[0]} exists and differs. "
            "Move it, or choose another directory."
        )
    update.apply()
    return [output_directory / name for name in files]


def _read_items(page: Page) -> Iterator[Block | NotebookNode]:
    """Yield the page's Markdown blocks and code cells, in order."""
    for cell in jupytext.reads(page.text, "md:myst").cells:
        if cell.cell_type == "code":
            yield cell
        else:
            yield from parse_blocks(cell.source)


def _append_markdown(cells: list[NotebookNode], text: str, *, is_new: bool = False) -> None:
    """Extend the last cell with ``text`` if it is Markdown, unless ``is_new``."""
    if not text.strip():
        return
    text = text.strip("\n")
    if cells and cells[-1].cell_type == "markdown" and not is_new:
        cells[-1].source += f"\n\n{text}"
    else:
        cells.append(new_markdown_cell(text))


def _collapse_solution(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Put all of a solution's prose in one closed ``details`` element, above its code."""
    prose = "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    code_cells = [cell for cell in cells if cell.cell_type == "code"]
    for cell in code_cells:  # a collapsed cell shows its first line
        cell.source = f"# Solution\n{cell.source}"
    details = f"<details><summary>Solution</summary>\n\n{prose}\n\n</details>"
    return [new_markdown_cell(details), *code_cells] if prose else code_cells
