"""The Sphinx extension: numbering, inline values, rebuilding, search and notebook downloads."""

import ast
import functools
import os
import zipfile
from pathlib import Path
from typing import Any

from docutils import nodes
from jupyter_client import AsyncKernelManager
from myst_nb.core.variables import RetrievalError
from myst_nb.ext.eval import eval_warning, retrieve_eval_data
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.docutils import SphinxRole

from svbook.paths import BOOK_DIRECTORY
from svbook.publishing import search
from svbook.publishing.blocks import normalise_whitespace
from svbook.publishing.book import Book, read_book
from svbook.publishing.docstrings import format_docstring
from svbook.publishing.export import export_notebook
from svbook.publishing.myst import build_placeholder, expand_page
from svbook.publishing.values import write_values
from svbook.tables.files import list_table_paths
from svlib.files import hash_bytes
from svlib.sources import PACKAGE_DIRECTORY, hash_sources

ARCHIVE_NAME = "notebooks.zip"
_LOGGER = logging.getLogger(__name__)


class _EvalRole(SphinxRole):
    """``{eval}``, as plain text. The value is also recorded, for the page's notebook."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        document = self.inliner.document
        try:
            text = retrieve_eval_data(document, self.text)[-1].data["text/plain"]
        except RetrievalError as error:
            return [], [eval_warning(str(error), document, self.lineno)]
        if len(text) > 1 and text[0] == text[-1] in "'\"":
            text = ast.literal_eval(text)
        values = self.env.metadata[self.env.docname].setdefault("inline_values", {})
        values.setdefault(normalise_whitespace(self.text), []).append(text)
        return [nodes.inline(text, text, classes=["sv-value"])], []


def setup(app: Sphinx) -> dict[str, bool]:
    """Register the extension with Sphinx."""
    AsyncKernelManager.transport_encryption = "auto"  # type: ignore[assignment]  # or kernels warn
    book = read_book(Path(app.srcdir))
    app.setup_extension("myst_nb")
    app.setup_extension("sphinx.ext.autodoc")
    app.add_role("eval", _EvalRole(), override=True)
    app.add_config_value("svbook_pages", [], "env")  # if given, all other pages are placeholders
    app.add_config_value("svbook_input_hash", "", "env")  # a new value rebuilds every page
    app.connect("config-inited", functools.partial(_set_input_hash, book))
    app.connect("builder-inited", _allow_parallel_reading)
    app.connect("env-get-outdated", functools.partial(_find_renumbered_pages, book))
    app.connect("env-before-read-docs", _interleave_pages)
    app.connect("source-read", functools.partial(_expand_source, book))
    app.connect("doctree-read", functools.partial(_number_equations, book))
    app.connect("autodoc-process-docstring", _convert_docstring)
    app.connect("doctree-read", search.index_definitions)
    app.connect("builder-inited", search.exclude_code_cells)
    app.connect("html-page-context", _remove_thebe)
    app.connect("html-page-context", functools.partial(_add_downloads, book), priority=600)
    app.connect("build-finished", functools.partial(_write_notebooks, book))
    return {"parallel_read_safe": True, "parallel_write_safe": True}


def _set_input_hash(book: Book, app: Sphinx, config: Any) -> None:
    """Hash everything that a page's outputs depend on, besides the page."""
    data_directory = PACKAGE_DIRECTORY / "data"
    paths = [
        *PACKAGE_DIRECTORY.rglob("*.py"),
        *(path for path in data_directory.rglob("*.*") if path.suffix in (".npz", ".onnx")),
        *(
            path
            for path in Path(__file__).parents[1].rglob("*.*")
            if path.suffix in (".py", ".toml", ".csv", ".json")
        ),
        *BOOK_DIRECTORY.glob("*.csv"),
        *list_table_paths().values(),
    ]
    corpus = os.environ.get("SVLIB_CORPUS", "")
    recordings = [
        (path.name, path.stat().st_mtime_ns, path.stat().st_size)
        for path in sorted(Path(corpus or data_directory / "timit").rglob("*.*"))
    ]
    inputs = [hash_sources(paths), corpus, recordings, list(book.pages)]
    config.svbook_input_hash = hash_bytes(repr(inputs).encode())


def _allow_parallel_reading(app: Sphinx) -> None:
    """These extensions do nothing while pages are read, but do not declare themselves safe."""
    for name in ("sphinx_multitoc_numbering", "sphinx-mathjax-offline"):
        app.extensions[name].parallel_read_safe = True


def _interleave_pages(app: Sphinx, environment: Any, names: list[str]) -> None:
    """Each process reads a contiguous part of ``names``, so spread the slow chapters out."""
    job_count = max(app.parallel, 1)
    names[:] = [name for start in range(job_count) for name in names[start::job_count]]


def _is_selected(app: Sphinx, name: str) -> bool:
    return not app.config.svbook_pages or name in app.config.svbook_pages


def _build_source(book: Book, app: Sphinx, name: str) -> str:
    build = expand_page if _is_selected(app, name) else build_placeholder
    return build(book, book.pages[name])


def _find_renumbered_pages(book: Book, app: Sphinx, environment: Any, *_: set[str]) -> list[str]:
    """Return the pages whose expansion changed, as it does when a page that they cite changes."""
    return [
        name
        for name in environment.found_docs & book.pages.keys()
        if environment.metadata.get(name, {}).get("source_hash")
        != hash_bytes(_build_source(book, app, name).encode())
    ]


def _expand_source(book: Book, app: Sphinx, name: str, source: list[str]) -> None:
    if name not in book.pages:
        return
    source[0] = _build_source(book, app, name)
    app.env.metadata[name]["source_hash"] = hash_bytes(source[0].encode())
    for target in book.duplicates:
        if target.page.name == name and _is_selected(app, name):
            other_page = book.targets[target.label].page.name
            _LOGGER.warning(f"The label {target.label} is also in {other_page}.", location=name)


def _number_equations(book: Book, app: Sphinx, doctree: nodes.document) -> None:
    page = book.pages.get(app.env.docname)
    for equation in doctree.findall(nodes.math_block):
        if page and (target := book.find_target(equation.get("label") or "", page)):
            equation["number"] = target.number


def _convert_docstring(
    app: Sphinx, kind: str, name: str, value: Any, options: Any, lines: list[str]
) -> None:
    lines[:] = [*format_docstring("\n".join(lines)).splitlines(), ""]


def _remove_thebe(app: Sphinx, name: str, template: str, context: dict[str, Any], _: Any) -> None:
    """Thebe needs a network, and logs an error without one."""
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename}{script.attributes.get('body', '')}".lower()
    ]


def _add_downloads(
    book: Book, app: Sphinx, name: str, template: str, context: dict[str, Any], _: Any
) -> None:
    """Add the page's notebook, and the archive of all notebooks, to the download menu."""
    if name not in book.pages:
        return
    downloads = [
        (book.pages[name].notebook_name, ".ipynb", "Download this page as a notebook", "code"),
        (ARCHIVE_NAME, "all (.zip)", "Download every notebook", "file-zipper"),
    ]
    menu = next(
        group for group in context["header_buttons"] if group.get("label") == "download-buttons"
    )
    menu["buttons"][:0] = [
        {
            "type": "link",
            "url": context["pathto"](f"_sources/{file_name}", 1),
            "text": text,
            "tooltip": tooltip,
            "icon": f"fas fa-{icon}",
            "label": f"download-{icon}-button",
        }
        for file_name, text, tooltip, icon in downloads
    ]


def _write_notebooks(book: Book, app: Sphinx, error: Exception | None) -> None:
    if error is not None:
        return
    directory = Path(app.outdir, "_sources")
    with zipfile.ZipFile(directory / ARCHIVE_NAME, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, page in book.pages.items():
            if name in app.env.found_docs and _is_selected(app, name):
                values = app.env.metadata[name].get("inline_values", {})
                write_values(Path(app.outdir).parent, page, values)
                notebook = export_notebook(book, page, values)
                for problem in notebook.problems:
                    _LOGGER.warning(f"In the notebook: {problem}", location=name)
                (directory / page.notebook_name).write_text(notebook.text, encoding="utf-8")
                archive.writestr(f"notebooks/{page.notebook_name}", notebook.text)
