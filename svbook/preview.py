"""``python -m svbook.preview PAGE... --output DIRECTORY``: build some pages, with screenshots."""

import argparse
import io
import json
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from svbook.paths import BOOK_DIRECTORY
from svbook.publishing.book import Book, read_book
from svbook.publishing.build import run_sphinx
from svbook.publishing.synchronisation import check_output_directory
from svlib.errors import SvlibError

# The viewport's width in pixels, and how many slices of the page share one image.
_LAYOUTS = {"desktop": (1280, 2), "phone": (390, 4)}
_SLICE_HEIGHT = 1000
_GUTTER_WIDTH = 16
_SCREENSHOT_STYLE = """
    * { transition: none !important }
    .bd-header-article, #pst-back-to-top { display: none !important }
    .bd-footer-content { margin-top: 100vh }
"""
_MEASURE = """article => {
    const box = article.getBoundingClientRect();
    return [box.left, box.top + scrollY, box.width, box.height];
}"""
_IS_TYPESET = (
    "[...document.querySelectorAll('article .math')].every(m => m.querySelector('mjx-container'))"
)


def build_pages(book_directory: Path, patterns: Sequence[str], directory: Path) -> list[Path]:
    """Execute and build only some pages, into ``directory``. Warnings are printed, not fatal.

    Parameters
    ----------
    patterns : for each page, its path or the start of its file name, such as ``"05"``

    Returns
    -------
    The path of each page's HTML.
    """
    check_output_directory(directory)
    book = read_book(book_directory.resolve())
    names = [_find_page(book, pattern) for pattern in patterns]
    directory = directory.resolve()
    directory.mkdir(parents=True, exist_ok=True)
    root, *others = sorted(book.pages, key=lambda name: name != "index")
    contents: dict[str, Any] = {"format": "jb-book", "root": root}
    if others:
        contents["chapters"] = [{"file": name} for name in others]
    contents_path = directory / "contents.yml"
    contents_path.write_text(json.dumps(contents), encoding="utf-8")
    html_directory = run_sphinx(
        book.directory,
        directory,
        is_strict=False,
        external_toc_path=str(contents_path),
        svbook_pages=names,
        nb_execution_show_tb=False,  # run_sphinx prints the traceback
    )
    return [html_directory / f"{name}.html" for name in names]


def find_chromium() -> str | None:
    """Return the path of an installed Chromium or Chrome."""
    paths = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return next(filter(None, paths), None)


def save_screenshots(html_paths: Sequence[Path], directory: Path) -> Iterator[Path]:
    """Save each page, with its solutions open, at desktop and phone width. Yield each PNG."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=find_chromium()).new_page()
        for html_path in html_paths:
            tab.goto(html_path.as_uri())
            tab.wait_for_function(_IS_TYPESET)
            tab.evaluate("document.querySelectorAll('.solution').forEach(s => s.open = true)")
            for message in tab.locator("mjx-merror").evaluate_all("e => e.map(m => m.textContent)"):
                print(f"{html_path.name}: WARNING: MathJax: {message}")
            for layout, (width, column_count) in _LAYOUTS.items():
                for stale_path in directory.glob(f"{html_path.stem}-{layout}-*.png"):
                    stale_path.unlink()
                slices = _capture_slices(tab, width)
                for index, start in enumerate(range(0, len(slices), column_count), 1):
                    path = directory / f"{html_path.stem}-{layout}-{index:02}.png"
                    _tile_slices(slices[start : start + column_count]).save(path, compress_level=1)
                    yield path


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(prog="python -m svbook.preview", description=__doc__)
    parser.add_argument("pages", nargs="+", metavar="PAGE", help="a path, or the start of a name")
    parser.add_argument("--output", type=Path, required=True, metavar="DIRECTORY")
    parser.add_argument("--book", type=Path, default=BOOK_DIRECTORY, metavar="DIRECTORY")
    parser.add_argument("--no-screenshots", action="store_true")
    options = parser.parse_args()
    try:
        html_paths = build_pages(options.book, options.pages, options.output)
    except SvlibError as error:
        parser.exit(2, f"{error}\n")
    for path in html_paths:
        print(f"{path} ({path.stat().st_size / 1e6:.1f} MB)")
    if not options.no_screenshots:
        for path in save_screenshots(html_paths, options.output):
            print(path)


def _find_page(book: Book, pattern: str) -> str:
    suffix = Path(pattern).as_posix().removesuffix(".md")
    matches = [name for name in book.pages if f"/{suffix}".endswith(f"/{name}")]
    matches = matches or [name for name in book.pages if Path(name).name.startswith(suffix)]
    if len(matches) != 1:
        raise SvlibError(f"PAGE must match one page, but {pattern!r} matches {matches}.")
    return matches[0]


def _capture_slices(tab: Any, width: int) -> list[Image.Image]:
    tab.set_viewport_size({"width": width, "height": _SLICE_HEIGHT})
    tab.add_style_tag(content=_SCREENSHOT_STYLE)
    tab.screenshot()  # waits for the layout, and for the scripts that follow it
    left, top, article_width, height = tab.locator("article.bd-article").evaluate(_MEASURE)
    slices: list[Image.Image] = []
    for offset in range(0, int(height), _SLICE_HEIGHT):
        tab.evaluate("top => scrollTo({top, behavior: 'instant'})", top + offset)
        clip = {"x": left, "y": 0, "width": article_width, "height": _SLICE_HEIGHT}
        slices.append(Image.open(io.BytesIO(tab.screenshot(clip=clip))))
    return slices


def _tile_slices(slices: list[Image.Image]) -> Image.Image:
    stride = slices[0].width + _GUTTER_WIDTH
    image = Image.new("RGB", (stride * len(slices) - _GUTTER_WIDTH, slices[0].height), "grey")
    for index, part in enumerate(slices):
        image.paste(part, (index * stride, 0))
    return image


if __name__ == "__main__":
    main()
