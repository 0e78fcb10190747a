"""Converting MyST to the plain Markdown that every notebook viewer renders."""

import posixpath
import re
import textwrap
from collections import Counter
from pathlib import Path

from docutils.nodes import make_id

from svbook.publishing.blocks import (
    LABELLED_EQUATION,
    LITERAL,
    PROSE,
    TARGET,
    Block,
    parse_blocks,
    replace_roles,
    split_explicit_title,
)
from svbook.publishing.book import Book, Page
from svbook.publishing.citations import format_authors, format_references, read_bibliography
from svbook.publishing.docstrings import format_autodoc
from svbook.publishing.values import InlineValues

_ADMONITIONS = ("note", "tip", "hint", "important", "warning", "caution", "seealso")
_CODE_ROLES = ("func", "class", "meth", "mod", "attr", "obj", "data", "exc", "file", "kbd")
_RELATIVE_LINK = re.compile(r"\[([^\[\]]*)\]\((?!\w+:)([\w./-]+\.md)?(?:#([\w-]+))?\)")
_GLOSSARY_ENTRY = re.compile(r"((?:^\S.*\n)+)((?:^[ \t]+.*\n|^\n)+)", re.M)
_SPECIAL_CHARACTER = re.compile(r"[\\`*_\[\]$]")


def format_anchor(anchor: str) -> str:
    """Return an invisible link target."""
    return f'<a id="{anchor}"></a>'


class MarkdownConverter:
    """Converts the blocks of one page, in order.

    What cannot be converted stays legible, and is described in ``problems``.
    """

    def __init__(self, book: Book, page: Page, values: InlineValues) -> None:
        self.book, self.page, self.values = book, page, values
        self.problems: list[str] = []
        self.occurrence_counts = Counter[str]()

    def convert_block(self, block: Block) -> str:
        """Return ``block`` as Markdown."""
        match block.name:
            case name if name == PROSE:
                return self._convert_prose(block.source)
            case name if name == LITERAL:
                return block.source
            case "exercise":
                anchor = format_anchor(make_id(block.options.get("label", "")))
                title = self._convert_prose(self.book.format_exercise_title(block, self.page))
                return f"{anchor}\n\n**{title}**\n\n{self._convert_text(block.body)}"
            case "dropdown":
                summary = f"<summary>{block.argument}</summary>"
                return f"<details>{summary}\n\n{self._convert_text(block.body)}\n</details>\n"
            case "admonition":
                return self._convert_admonition(block.argument, block.body)
            case name if name in _ADMONITIONS:
                title = name.replace("seealso", "see also").capitalize()
                return self._convert_admonition(title, f"{block.argument}\n{block.body}")
            case "glossary":
                return _GLOSSARY_ENTRY.sub(self._convert_glossary_entry, block.body)
            case "bibliography":
                references = format_references(read_bibliography(self._bibliography_path))
                return "".join(
                    f"{format_anchor(make_id(f'cite-{key}'))}{text}\n\n" for key, text in references
                )
            case "eval-rst":
                try:
                    return format_autodoc(block.body)
                except ValueError as error:
                    self.problems.append(f"{error}.")
            case name:
                self.problems.append(f"the directive {name} has no Markdown form.")
        return block.source

    @property
    def _bibliography_path(self) -> Path:
        return self.book.directory / "references.bib"

    def _convert_text(self, text: str) -> str:
        return "".join(map(self.convert_block, parse_blocks(text)))

    def _convert_admonition(self, title: str, body: str) -> str:
        text = f"**{self._convert_prose(title)}**\n\n{self._convert_text(body).strip()}\n"
        return textwrap.indent(text, "> ", lambda line: True)

    def _convert_glossary_entry(self, match: re.Match[str]) -> str:
        terms = match[1].splitlines()
        anchors = "".join(format_anchor(_get_term_anchor(term)) for term in terms)
        definition = self._convert_text(textwrap.dedent(match[2])).strip()
        return f"{anchors}**{', '.join(terms)}.** {definition}\n\n"

    def _convert_prose(self, text: str) -> str:
        text = _RELATIVE_LINK.sub(self._convert_link, text)
        text = TARGET.sub(lambda match: format_anchor(make_id(match[1])) + "\n", text)
        text = LABELLED_EQUATION.sub(self._convert_equation, text)
        return replace_roles(text, self._convert_role)

    def _convert_equation(self, match: re.Match[str]) -> str:
        indent, formula, label = match.groups()
        target = self.book.find_target(label, self.page)
        assert target is not None
        return (
            f"{indent}{format_anchor(target.anchor)}\n\n"
            f"{indent}$${formula.rstrip()} \\tag{{{target.number}}}\n{indent}$$"
        )

    def _convert_link(self, match: re.Match[str]) -> str:
        title, path, label = match.groups()
        if label:
            return self._convert_reference(title, label)
        return self._convert_page_link(title, path.removesuffix(".md")) if path else match[0]

    def _convert_role(self, role: str, content: str) -> str:
        title, target = split_explicit_title(content)
        match role:
            case "eval":
                return self._convert_expression(content)
            case "ref" | "numref" | "eq":
                return self._convert_reference(title, target)
            case "doc":
                return self._convert_page_link(title, target)
            case "term":
                anchor = _get_term_anchor(target)
                return self._link_to_directive("glossary", title or target, anchor)
            case "cite" | "cite:p" | "cite:t":
                return self._convert_citations(content, is_textual=role == "cite:t")
            case _ if role.removeprefix("py:") in _CODE_ROLES:
                return f"`{title or target.lstrip('~')}`"
        self.problems.append(f"the role {role} has no Markdown form.")
        return content

    def _convert_expression(self, expression: str) -> str:
        index = self.occurrence_counts[expression]
        self.occurrence_counts[expression] += 1
        values = self.values.get(expression, [])
        if index >= len(values):
            self.problems.append(f"no value is stored for {expression}; run `make values`.")
            return f"`{expression}`"
        return _SPECIAL_CHARACTER.sub(r"\\\g<0>", values[index]).replace("<", "&lt;")

    def _convert_reference(self, title: str, label: str) -> str:
        target = self.book.find_target(label, self.page)
        if target is None:
            self.problems.append(f"nothing has the label {label}.")
            return title or label
        url = f"#{target.anchor}" if target.page == self.page else target.get_notebook_url()
        return f"[{title or target.citation}]({url})"

    def _convert_page_link(self, title: str, path: str) -> str:
        name = posixpath.normpath(posixpath.join(self.page.directory, path)).lstrip("/")
        if name not in self.book.pages:
            self.problems.append(f"the page {name} does not exist.")
            return title or name
        page = self.book.pages[name]
        return f"[{title or page.title}]({page.notebook_name})"

    def _convert_citations(self, keys: str, *, is_textual: bool) -> str:
        entries = read_bibliography(self._bibliography_path).entries
        links = []
        for key in map(str.strip, keys.split(",")):
            if key not in entries:
                self.problems.append(f"references.bib has no entry {key}.")
                links.append(key)
                continue
            authors, year = format_authors(entries[key]), entries[key].fields.get("year", "n.d.")
            text = f"{authors} ({year})" if is_textual else f"{authors}, {year}"
            links.append(self._link_to_directive("bibliography", text, make_id(f"cite-{key}")))
        return ", ".join(links) if is_textual else f"({'; '.join(links)})"

    def _link_to_directive(self, directive: str, text: str, anchor: str) -> str:
        """Link to the page that holds ``directive``, if there is one."""
        for page in self.book.pages.values():
            if any(block.name == directive for block in page.blocks):
                return f"[{text}]({page.notebook_name}#{anchor})"
        return text


def _get_term_anchor(term: str) -> str:
    return make_id(f"term-{term}")
