"""Every page of the real book, as ``make book`` built it, and every notebook."""

import re
import subprocess
import sys
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

from svbook.paths import BOOK_DIRECTORY
from svbook.publishing.book import DIFFICULTIES, read_book
from svbook.publishing.export import export_notebook
from svbook.publishing.values import read_values

BOOK = read_book(BOOK_DIRECTORY)
NUMBER = re.compile(r"\d+(?:\.\d+)?")
MAX_PAGE_SIZE = 5_000_000  # bytes


@pytest.fixture(scope="module")
def html_directory():
    """The book's HTML. After ``make book``, this executes no page."""
    command = [sys.executable, "-m", "svlib", "book"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return (BOOK_DIRECTORY / "_build" / "html").resolve()


@pytest.fixture(scope="module")
def documents(html_directory):
    paths = (html_directory / f"{name}.html" for name in BOOK.pages)
    return {path: BeautifulSoup(path.read_bytes(), "html.parser") for path in paths}


def is_close(text, other_text):
    """Processors round differently, so allow a number 5%, or one unit of its last digit."""
    if NUMBER.sub("0", text) != NUMBER.sub("0", other_text):
        return False
    for number, other in zip(NUMBER.findall(text), NUMBER.findall(other_text), strict=True):
        last_digit = 10.0 ** -len(number.partition(".")[2])
        if float(other) != pytest.approx(float(number), rel=0.05, abs=1.01 * last_digit):
            return False
    return True


@pytest.mark.parametrize("name", BOOK.pages)
def test_page_works_offline_and_on_a_phone(page, html_directory, name):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((html_directory / f"{name}.html").as_uri())
    page.wait_for_function(
        "[...document.querySelectorAll('article .math')].every(m => m.querySelector('mjx-math'))"
    )
    assert page.locator("mjx-merror").count() == 0
    for figure in page.locator(".sv-slider:visible").all():
        for control in figure.locator("input").all():
            start_value, image_urls = control.input_value(), set()
            for key in ("Home", "ArrowRight", "End"):
                control.press(key)
                image_urls.add(figure.locator("img").get_attribute("src"))
            assert len(image_urls) > 1, control.get_attribute("aria-label")
            control.fill(start_value)
    page.wait_for_function("[...document.querySelectorAll('audio')].every(a => a.duration > 0)")
    page.wait_for_function("document.documentElement.scrollWidth <= innerWidth", timeout=5000)
    assert page.problems == []


def test_page_links_have_targets(documents):
    ids = {path: {tag["id"] for tag in html.select("[id]")} for path, html in documents.items()}
    for path, html in documents.items():
        for link in html.select("article a[href]"):
            url = urlsplit(link["href"])
            if not url.scheme:
                target = (path.parent / unquote(url.path)).resolve() if url.path else path
                assert target.exists(), (path, link)
                assert not url.fragment or unquote(url.fragment) in ids[target], (path, link)


def test_pages_are_small_described_and_free_of_raw_values(documents):
    for path, html in documents.items():
        assert path.stat().st_size < MAX_PAGE_SIZE, path
        assert all(image.get("alt") for image in html.select("article img")), path
        for value in html.select(".sv-value"):
            assert not re.search(r"np\.|\bnan\b", value.text), (path, value.text)


def test_chapters_have_exercises_solutions_and_sounds(documents):
    chapters = {path: html for path, html in documents.items() if path.parent.name == "chapters"}
    exercise_count = 0
    for path, html in chapters.items():
        titles = [title.text for title in html.select(".exercise > .admonition-title")]
        assert len(titles) == len(html.select("details.solution")) >= 3, path
        for title in titles:
            assert re.match(r"Exercise \d+\.\d+", title), (path, title)
            assert any(difficulty in title for difficulty in DIFFICULTIES.values()), (path, title)
        exercise_count += len(titles)
    assert exercise_count >= 80
    assert sum(len(html.select("audio")) for html in chapters.values()) >= 40


def test_stored_values_match_the_build(html_directory):
    for page in BOOK.pages.values():
        stored, built = read_values(BOOK_DIRECTORY, page), read_values(html_directory.parent, page)
        remedy = f"{page.name}: run `python -m svbook.values`"
        assert stored.keys() == built.keys(), remedy
        for expression in built:
            assert is_close(" ".join(stored[expression]), " ".join(built[expression])), remedy


@pytest.mark.parametrize("with_solutions", [True, False])
def test_notebooks_are_plain_and_their_links_have_targets(with_solutions):
    texts = {}
    for page in BOOK.pages.values():
        values = read_values(BOOK_DIRECTORY, page)
        notebook = export_notebook(BOOK, page, values, with_solutions=with_solutions)
        assert notebook.problems == [], page.name
        assert not re.search(r"```\{|:::\{|\{(eval|ref|numref|eq|cite:.)\}`", notebook.text), (
            page.name
        )
        texts[page.notebook_name] = notebook.text
    for name, text in texts.items():
        for target, anchor in re.findall(
            r"\]\(([\w./-]+\.(?:ipynb|md|html))?(?:#([\w-]+))?\)", text
        ):
            assert (target or name) in texts, (name, target)
            assert not anchor or f'id=\\"{anchor}\\"' in texts[target or name], (name, anchor)
