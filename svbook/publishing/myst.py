"""Rewriting a page for Sphinx: numbers, links to them, exercises and solutions."""

import functools

from svbook.publishing.blocks import (
    FIGURE_LABEL,
    LITERAL,
    Block,
    replace_roles,
    split_explicit_title,
)
from svbook.publishing.book import Book, Page


def expand_page(book: Book, page: Page) -> str:
    """Return the MyST that Sphinx reads for ``page``."""
    return "".join(_expand_block(book, page, block) for block in page.blocks)


def build_placeholder(book: Book, page: Page) -> str:
    """Return MyST that has no code, but defines everything of ``page`` that others can cite."""
    sections = [
        f"({target.label})=\n## {target.title}\n"
        for target in book.targets.values()
        if target.page is page and target.kind == "Section"
    ]
    definitions = [
        _expand_block(book, page, block)
        for block in page.blocks
        if block.name in ("glossary", "bibliography")
    ]
    return "\n".join([f"# {page.title}\n", *sections, *definitions])


def _expand_block(book: Book, page: Page, block: Block) -> str:
    format_link = functools.partial(_format_link, book, page)
    match block.name:
        case "code-cell":
            anchors = "".join(f"\n({label})=\n" for label in FIGURE_LABEL.findall(block.body))
            return anchors + book.number_figures(block.source, page)
        case "exercise":
            fence = "~" * 8  # longer than any fence in the body
            title = book.format_exercise_title(block, page)
            name = f":name: {block.options['label']}\n" if "label" in block.options else ""
            body = replace_roles(block.body, format_link)
            return f"{fence}{{admonition}} {title}\n:class: exercise\n{name}\n{body}{fence}\n"
        case "solution-start":
            exercise = book.find_target(block.argument, page)
            title = f"Solution to {exercise.citation}" if exercise else "Solution"
            return f'\n<details class="solution"><summary>{title}</summary>\n\n'
        case "solution-end":
            return "\n</details>\n\n"
        case name if name in (LITERAL, "eval-rst"):
            return block.source
    if block.body:  # a directive: its own fence would read as a code span
        return block.source.replace(block.body, replace_roles(block.body, format_link))
    return replace_roles(block.source, format_link)


def _format_link(book: Book, page: Page, role: str, content: str) -> str | None:
    """Return a link to a numbered target. Sphinx resolves, or reports, any other reference."""
    title, label = split_explicit_title(content)
    target = book.find_target(label, page)
    if role not in ("numref", "ref", "eq") or target is None or not target.number:
        return None
    url = f"#{target.anchor}" if target.page == page else target.get_html_url(page.directory)
    return f'<a class="reference internal" href="{url}">{title or target.citation}</a>'
