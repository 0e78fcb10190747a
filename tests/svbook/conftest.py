"""A browser without a network, and a small book that has one of everything."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from svbook.paths import BOOK_DIRECTORY
from svbook.preview import find_chromium

EXAMPLE_SOURCES = Path(__file__).parent / "book"
TIMEOUT = 120_000  # milliseconds; generous, since only a failure waits this long


def copy_example_book(directory):
    shutil.copytree(EXAMPLE_SOURCES, directory)
    shutil.copytree(BOOK_DIRECTORY / "_static", directory / "_static")
    shutil.copy(BOOK_DIRECTORY / "_config.yml", directory)
    return directory


@pytest.fixture
def example_book(tmp_path):
    """A copy of the example book's sources, which the test may change."""
    return copy_example_book(tmp_path / "book")


@pytest.fixture(scope="session")
def run_build():
    """A function that builds the book in a directory, in a new process."""

    def run_build(directory, **options):
        code = (
            "import sys, pathlib, svbook.publishing.build as build;"
            "path = pathlib.Path(sys.argv[1]); build.run_sphinx(path, path / '_build')"
        )
        command = [sys.executable, "-c", code, directory]
        return subprocess.run(command, capture_output=True, text=True, **options)

    return run_build


@pytest.fixture(scope="session")
def built_example(tmp_path_factory, run_build):
    """The example book's directory, built, and with its inline values stored."""
    directory = copy_example_book(tmp_path_factory.mktemp("example") / "book")
    process = run_build(directory)
    assert process.returncode == 0, process.stderr
    shutil.copytree(directory / "_build" / "_values", directory / "_values")
    return directory


@pytest.fixture(scope="session")
def microphone_path(tmp_path_factory):
    """The WAV file that the browser's fake microphone plays. A test writes it before recording."""
    return tmp_path_factory.mktemp("microphone") / "speech.wav"


@pytest.fixture(scope="module")
def browser(microphone_path):
    if find_chromium() is None:
        pytest.skip("The browser tests need chromium or google-chrome on PATH.")
    arguments = [
        "--disable-background-networking",
        "--autoplay-policy=no-user-gesture-required",
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone_path}",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=arguments)


@pytest.fixture
def page(browser):
    """A tab that can reach only loopback. ``page.problems`` lists its errors and other requests."""
    page = browser.new_page()
    page.problems = []
    page.set_default_timeout(TIMEOUT)
    expect.set_options(timeout=TIMEOUT)

    def block_request(route):
        page.problems.append(f"requested {route.request.url}")
        route.abort()

    page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), block_request)
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    page.on("console", lambda line: line.type == "error" and page.problems.append(line.text))
    yield page
    page.close()
