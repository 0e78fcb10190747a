"""Docstrings for the API page, and autodoc directives as Markdown."""

import inspect
import pkgutil
import re
from typing import Any

_DIRECTIVE = re.compile(r"^\.\. ([\w:-]+):: *(\S*)\n?((?: +:.*\n?)*)", re.M)
_MEMBERS_OPTION = re.compile(r":members:(.*)")
_SECTION_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.M)
_ROLE = re.compile(r":\w+:`~?([^`]+)`")
_LIST_ITEM = re.compile(r"^(\S.*?)(?: :|$)", re.M)
_LIST_SECTIONS = ("Parameters", "Attributes", "Raises")


def format_autodoc(rst: str) -> str:
    """Return Markdown for the autodoc directives in ``rst``.

    Raises
    ------
    ValueError
        If ``rst`` has any other directive, or names an object that does not exist.
    """
    parts = []
    for directive, name, options in _DIRECTIVE.findall(rst):
        if not directive.startswith("auto") or directive == "autosummary":
            raise ValueError(f"the directive {directive} has no Markdown form")
        try:
            value = pkgutil.resolve_name(name)
            parts.append(_format_object(name, value, "###"))
            if members := _MEMBERS_OPTION.search(options):
                for member in re.findall(r"\w+", members[1]) or _list_members(value):
                    parts.append(_format_object(f"{name}.{member}", getattr(value, member), "####"))
        except (ImportError, AttributeError) as error:
            raise ValueError(f"{name} cannot be imported: {error}") from error
    return "\n\n".join(parts)


def format_docstring(docstring: str, example_template: str = "{}") -> str:
    """Convert a NumPy docstring to text that is both reStructuredText and Markdown.

    Napoleon would take the description in ``name : description`` for a type.

    Parameters
    ----------
    example_template : the markup around a section of doctests
    """
    summary, *sections = _SECTION_HEADING.split(docstring)
    parts = [summary.strip()]
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        body = body.strip("\n")
        if ">>>" in body:
            body = example_template.format(body)
        elif heading in _LIST_SECTIONS or re.match(r"\w+ : ", body):
            body = re.sub(r"\n\s+", " ", _LIST_ITEM.sub(r"- ``\1``:", body))
        parts.append(f"**{heading}**\n\n{body}")
    return "\n\n".join(parts)


def _list_members(value: Any) -> list[str]:
    if inspect.ismodule(value):
        return list(value.__all__)
    return [
        name
        for name, member in vars(value).items()
        if not name.startswith("_")
        and (inspect.isroutine(member) or isinstance(member, property))
        and inspect.getdoc(member)
    ]


def _format_object(name: str, value: Any, heading_marker: str) -> str:
    parts = [f"{heading_marker} `{name}`"]
    is_exception = inspect.isclass(value) and issubclass(value, Exception)
    if callable(value) and not is_exception:
        parameters = [
            parameter.replace(annotation=parameter.empty)
            for parameter in inspect.signature(value).parameters.values()
            if parameter.name != "self"
        ]
        signature = re.sub(r" at 0x\w+", "", str(inspect.Signature(parameters)))
        parts.append(f"```python\n{name.rpartition('.')[2]}{signature}\n```")
    if callable(value) or inspect.ismodule(value) or hasattr(value, "__get__"):
        docstring = _ROLE.sub(r"`\1`", inspect.getdoc(value) or "")
        parts.append(format_docstring(docstring, "```pycon\n{}\n```"))
    return "\n\n".join(parts)
