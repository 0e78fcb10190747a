"""Splitting MyST Markdown into prose and top-level directives, and finding the roles in prose."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

_PARSER = MarkdownIt().use(front_matter_plugin).use(colon_fence_plugin).disable("inline")
_DIRECTIVE = re.compile(r"\{([\w:-]+)\}\s*(.*)")
_OPTION = re.compile(r":([\w-]+):[ \t]*(.*)\n")
# Code spans match too, so that braces inside one are never taken for a role.
_CODE_SPAN = re.compile(r"(?:\{(?P<role>[\w:-]+)\})?(?P<ticks>`+)(?P<text>.+?)(?P=ticks)", re.S)
_EXPLICIT_TITLE = re.compile(r"(.*?)\s*<([^<>]+)>")

TARGET = re.compile(r"^\(([\w:.-]+)\)=[ \t]*$", re.M)
LABELLED_EQUATION = re.compile(r"^([ \t]*)\$\$((?:(?!\$\$).)+)\$\$[ \t]*\(([\w:-]+)\)", re.M | re.S)
FIGURE_LABEL = re.compile(r"""\blabel=["']((?:fig|tab)-[\w-]+)["']""")
PROSE, LITERAL = "", "literal"


@dataclass(frozen=True)
class Block:
    """A run of source lines. ``name`` is a directive's name, ``PROSE`` or ``LITERAL``."""

    name: str
    source: str
    argument: str = ""
    options: dict[str, str] = field(default_factory=dict)
    body: str = ""


def parse_blocks(text: str) -> list[Block]:
    """Split ``text`` into blocks whose sources concatenate to ``text``."""
    lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")]
    blocks, position = [], 0
    for token in _PARSER.parse(text):
        if token.type in ("fence", "colon_fence", "front_matter") and token.level == 0:
            assert token.map is not None
            start, end = token.map
            blocks.append(Block(PROSE, "".join(lines[position:start])))
            blocks.append(_parse_fence("".join(lines[start:end]), token.info, token.content))
            position = end
    blocks.append(Block(PROSE, "".join(lines[position:])))
    return [block for block in blocks if block.source]


def replace_roles(text: str, replace: Callable[[str, str], str | None]) -> str:
    """Substitute ``replace(name, content)`` for each role in ``text``, unless it returns None."""

    def replace_match(match: re.Match[str]) -> str:
        if match["role"] is None:
            return match[0]
        replacement = replace(match["role"], normalise_whitespace(match["text"]))
        return match[0] if replacement is None else replacement

    return _CODE_SPAN.sub(replace_match, text)


def split_explicit_title(content: str) -> tuple[str, str]:
    """Return the title and the target of a role's ``title <target>``. The title may be empty."""
    match = _EXPLICIT_TITLE.fullmatch(content)
    return (match[1], match[2]) if match else ("", content)


def normalise_whitespace(text: str) -> str:
    """Collapse each run of whitespace to one space."""
    return " ".join(text.split())


def _parse_fence(source: str, info: str, body: str) -> Block:
    directive = _DIRECTIVE.fullmatch(info.strip())
    if directive is None:
        return Block(LITERAL, source)
    options = {}
    while option := _OPTION.match(body):
        options[option[1]] = option[2].strip()
        body = body[option.end() :]
    return Block(directive[1], source, directive[2], options, body)
