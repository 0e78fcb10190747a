"""Building the book's HTML."""

import os
import re
import sys
from pathlib import Path
from typing import Any

from svbook.paths import BOOK_DIRECTORY, BUILD_VARIABLE, IS_CHECKOUT, LEGACY_VOICES_PATH
from svbook.publishing.copying import copy_book
from svlib.errors import SvlibError

DEFAULT_COPY_DIRECTORY = Path("speaker-recognition")
_MAX_JOB_COUNT = 4
_MIN_SPEAKER_COUNT = 3
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")


def build_book(directory: Path | None = None) -> Path:
    """Execute every page that is out of date, and return the path of the built start page.

    Parameters
    ----------
    directory : where to copy the sources and build them. By default a checkout builds its own
        ``book`` directory, and an installed package uses ``speaker-recognition``.
    """
    if os.environ.get("SVLIB_CORPUS"):
        _check_corpus()
    directory = (directory or (BOOK_DIRECTORY if IS_CHECKOUT else DEFAULT_COPY_DIRECTORY)).resolve()
    if not (IS_CHECKOUT and directory == BOOK_DIRECTORY.resolve()):
        for path in copy_book(directory):
            print(f"Kept your version of {path}")
        os.environ.setdefault("SVLIB_RESULTS", str(directory / "results"))
    if (directory / LEGACY_VOICES_PATH).is_dir():
        print(f"Your recordings are in {directory / LEGACY_VOICES_PATH}. Do not share them.")
    job_count = min(os.cpu_count() or 1, _MAX_JOB_COUNT)
    return run_sphinx(directory, directory / "_build", job_count=job_count) / "index.html"


def run_sphinx(
    source_directory: Path,
    build_directory: Path,
    *,
    job_count: int = 1,
    is_strict: bool = True,
    **config: Any,
) -> Path:
    """Build the book in ``source_directory``, and return the directory of its HTML.

    Parameters
    ----------
    job_count : how many pages to execute at once
    is_strict : whether a warning fails the build
    config : Sphinx settings that override ``_config.yml``
    """
    from jupyter_book.sphinx import build_sphinx

    os.environ |= get_kernel_environment() | {
        BUILD_VARIABLE: str(source_directory),
        "SVLIB_QUIET": "1",
        # Pages run in parallel, so each gets one thread.
        **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1"),
    }
    html_directory = build_directory / "html"
    defaults = {
        "external_toc_path": str(source_directory / "_toc.yml"),
        "latex_individualpages": False,
    }
    failure = build_sphinx(
        source_directory,
        html_directory,
        noconfig=True,
        path_config=source_directory / "_config.yml",
        confoverrides=defaults | config,
        warningiserror=is_strict,
        quiet=not is_strict,
        jobs=job_count,
    )
    if failure:
        # Sphinx omits the cell's own error. For a page run in parallel, it arrives as text.
        cause = getattr(failure, "traceback", None) or getattr(failure, "__cause__", None)
        print(_COLOUR_CODE.sub("", str(cause or "")), file=sys.stderr)
        raise SvlibError(f"The book in {source_directory} did not build. See the error above.")
    return html_directory


def get_kernel_environment() -> dict[str, str]:
    """Return variables under which a kernel uses this Python, and the same paths as the caller."""
    environment = {
        "JUPYTER_PATH": str(Path(sys.prefix, "share", "jupyter")),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
    }
    for name in ("SVLIB_CORPUS", "SVLIB_DATA", "SVLIB_CACHE", "SVLIB_RESULTS"):
        value = os.environ.get(name)
        # A kernel has another working directory. SVLIB_CORPUS may be a name instead of a path.
        if value and (name != "SVLIB_CORPUS" or Path(value).expanduser().exists()):
            environment[name] = str(Path(value).expanduser().absolute())
    return environment


def _check_corpus() -> None:
    """Reject a corpus on which a chapter would fail minutes into the build."""
    from svlib import read_corpus
    from svlib.experiments import build_plan

    speaker_count = len(build_plan(read_corpus(), "rotate").speakers)
    if speaker_count < _MIN_SPEAKER_COUNT:
        raise SvlibError(
            "The chapters need three speakers with ten recordings each, and SVLIB_CORPUS has "
            f"{speaker_count}. Add a speaker, or use `svlib evaluate`."
        )
