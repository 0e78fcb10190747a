"""The values of a page's ``{eval}`` expressions, stored so that an export executes nothing."""

import json
from pathlib import Path
from typing import TypeAlias

from svbook.publishing.book import Page

# For each expression, its value at each occurrence in the page.
InlineValues: TypeAlias = dict[str, list[str]]

VALUES_DIRECTORY_NAME = "_values"


def read_values(directory: Path, page: Page) -> InlineValues:
    """Return the values of ``page`` that are stored under ``directory``, if there are any."""
    path = _get_path(directory, page)
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def write_values(directory: Path, page: Page, values: InlineValues) -> None:
    """Store the values of ``page`` under ``directory``. A page without values gets no file."""
    path = _get_path(directory, page)
    if values:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
    else:
        path.unlink(missing_ok=True)


def _get_path(directory: Path, page: Page) -> Path:
    return (directory / VALUES_DIRECTORY_NAME / page.notebook_name).with_suffix(".json")
