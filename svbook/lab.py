"""``python -m svbook.lab``: open the book's notebooks in JupyterLab, in a working directory."""

import argparse
import os
import sys
from pathlib import Path

from svbook.paths import BOOK_DIRECTORY
from svbook.publishing.build import get_kernel_environment
from svbook.publishing.export import export_book
from svbook.publishing.synchronisation import hash_content, plan_update, write_file
from svlib.errors import SvlibError

# It disables jupyterlab-myst, which version 0.1 installed and which replaces the Markdown renderer.
_CONFIG_DIRECTORY = Path(__file__).with_name("jupyter")


def update_notebooks(book_directory: Path, working_directory: Path) -> list[str]:
    """Export the pages of ``book_directory``, as edited, to ``working_directory``.

    A notebook that the reader edited is never replaced. If its page has changed too, the new
    version is written beside it.

    Returns
    -------
    A message about each notebook that was kept.
    """
    files = export_book(book_directory, with_solutions=True)
    update = plan_update(working_directory, files)
    messages = [f"Kept your version of {name}." for name in update.edited]
    for name in update.conflicts:
        if name not in files:
            messages.append(f"Kept your version of {name}, whose page was renamed or removed.")
            continue
        new_name = f"{Path(name).stem}.new-{hash_content(name, files[name])[:6]}.ipynb"
        if not (working_directory / new_name).exists():
            write_file(working_directory / new_name, files[name])
        messages.append(f"Kept your version of {name}. The book's new version is {new_name}.")
    update.apply()
    return messages


def main() -> None:
    """Update the working directory, then replace this process by JupyterLab."""
    parser = argparse.ArgumentParser(
        prog="python -m svbook.lab",
        description="Open the notebooks. Any other option is passed to JupyterLab.",
        allow_abbrev=False,
    )
    parser.add_argument("--directory", type=Path, default=Path("notebooks"))
    parser.add_argument("--book", type=Path, default=BOOK_DIRECTORY)
    options, jupyter_arguments = parser.parse_known_args()
    try:
        for message in update_notebooks(options.book, options.directory):
            print(message, flush=True)
    except (SvlibError, OSError) as error:
        parser.exit(2, f"{error}\n")
    directory = options.directory.resolve()
    command = [sys.executable, "-m", "jupyterlab", f"--notebook-dir={directory}"]
    command += ["--LabApp.default_url=/lab/tree/index.ipynb", *jupyter_arguments]
    config_paths = [str(_CONFIG_DIRECTORY), os.environ.get("JUPYTER_CONFIG_PATH")]
    environment = os.environ | get_kernel_environment()
    environment["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, config_paths))
    os.execve(sys.executable, command, environment)


if __name__ == "__main__":
    main()
