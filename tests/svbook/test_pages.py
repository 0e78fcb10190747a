"""The built pages of the example book, in a browser."""

import functools
import http.server
import re
import threading
import zipfile

import nbformat
import pytest
from playwright.sync_api import expect

from svbook.lab import update_notebooks

PHONE = {"width": 390, "height": 800}


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def site_url(built_example):
    handler = functools.partial(QuietHandler, directory=built_example / "_build" / "html")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def chapter(page, site_url):
    page.goto(f"{site_url}/chapters/05-scoring.html")
    expect(page.locator("div.math mjx-container")).to_have_count(2)
    yield page
    assert page.problems == []


def test_page_numbers_figures_equations_and_exercises(chapter):
    numbers = chapter.locator("figcaption b").all_inner_texts()
    assert numbers == ["Figure 5.1.", "Figure 5.2.", "Figure 5.3.", "Table 5.1."]
    assert chapter.locator(".eqno").all_inner_texts() == ["(5.1)", "(5.2)"]
    expect(chapter.locator("#ex-project")).to_contain_text("Exercise 5.2: A project (★★★★ project)")
    expect(chapter.locator("article")).to_contain_text("We get 12.5%, for a <b>*name*.")
    chapter.get_by_role("link", name="Figure 5.3").click()
    expect(chapter.get_by_alt_text("A rising line.")).to_be_in_viewport()


def test_page_has_a_favicon(chapter):
    url = chapter.locator("link[rel~=icon]").evaluate("link => link.href")
    assert chapter.request.get(url).ok


def test_slider_matches_its_handle_after_back(chapter, site_url):
    chapter.get_by_label("Rank N").press("End")
    image_url = chapter.get_by_alt_text("A bar.").get_attribute("src")
    chapter.goto(f"{site_url}/index.html")
    chapter.go_back()
    expect(chapter.get_by_label("Rank N")).to_have_value("2")
    expect(chapter.locator(".sv-slider p")).to_have_text("3 ranks")
    expect(chapter.get_by_alt_text("A bar.")).to_have_attribute("src", image_url)


def test_solution_opens_from_its_title(chapter):
    expect(chapter.get_by_text("Computed: 13")).to_be_hidden()
    expect(chapter.get_by_text("The answer is thirteen")).to_be_hidden()
    chapter.get_by_text("Solution to Exercise 5.1").click()
    expect(chapter.get_by_text("Computed: 13")).to_be_visible()
    assert "#" not in chapter.url


def test_starting_a_player_pauses_the_others(chapter):
    for title in ("Low", "High"):
        chapter.get_by_label(title).evaluate("player => { player.loop = true; player.play() }")
        expect(chapter.get_by_label(title)).to_have_js_property("paused", False)
    expect(chapter.get_by_label("Low")).to_have_js_property("paused", True)


def test_phone_layout_hides_nothing(chapter):
    hints = chapter.locator(".sv-scroll-hint:visible")
    expect(hints).to_have_count(0)
    chapter.set_viewport_size(PHONE)
    expect(hints).to_have_count(1)
    expect(chapter.locator("#equation-eq-long + .sv-scroll-hint")).to_be_visible()
    for element in (chapter.locator("td.sv-not-held"), chapter.locator("#equation-eq-long .eqno")):
        element.evaluate("element => element.scrollIntoView({block: 'center'})")
        expect(element).to_be_in_viewport(ratio=1)
    assert chapter.locator(".sv-claims").evaluate("table => table.scrollWidth") <= PHONE["width"]
    image = chapter.get_by_alt_text("A bar.")
    assert image.bounding_box()["width"] < PHONE["width"]
    chapter.locator(".sv-slider").get_by_role("button", name="Enlarge").click()
    assert image.bounding_box()["width"] > 750
    assert chapter.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_search_finds_the_definition_and_the_glossary_entry_first(page, site_url):
    page.goto(f"{site_url}/search.html?q=equal+error+rate")
    results = page.locator("ul.search > li")
    expect(results.locator(".context")).to_have_count(5)
    summaries = sorted(results.locator(".context").all_inner_texts()[:2])
    assert summaries[0].startswith("Equal error rate: The rate at which false accepts equal")
    assert summaries[1] == "The equal error rate is the rate at which both errors are equal."
    assert "import" not in page.locator("ul.search").inner_text()


@pytest.mark.parametrize(("word", "count"), [("visibleidentifier", 1), ("hiddenidentifier", 0)])
def test_search_omits_plotting_cells(page, site_url, word, count):
    page.goto(f"{site_url}/search.html?q={word}")
    expect(page.locator(".search-summary")).to_contain_text(re.compile("finished|did not match"))
    expect(page.locator("ul.search > li")).to_have_count(count)


def test_downloaded_notebook_links_back_to_the_site(page, site_url):
    page.goto(f"{site_url}/index.html")
    page.get_by_label("Download this page").first.click()
    with page.expect_download() as download:
        page.get_by_role("link", name=".ipynb").click()
    assert download.value.suggested_filename == "index.ipynb"
    text = nbformat.read(download.value.path(), 4).cells[0].source
    assert f"[Figure 5.2]({site_url}/chapters/05-scoring.html#fig-rank)" in text
    assert ".ipynb" not in text


def test_archive_equals_the_lab_notebooks(built_example, tmp_path):
    update_notebooks(built_example, tmp_path)
    with zipfile.ZipFile(built_example / "_build/html/_sources/notebooks.zip") as archive:
        archived = {name: archive.read(name) for name in archive.namelist()}
    assert len(archived) == 4
    assert archived == {f"notebooks/{p.name}": p.read_bytes() for p in tmp_path.glob("*.ipynb")}
