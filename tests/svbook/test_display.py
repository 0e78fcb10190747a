"""Tables, players and diagrams, as HTML."""

import base64
from unittest import mock

import numpy as np
import pytest
from bs4 import BeautifulSoup

import svbook
from svbook.claims import Claim
from svlib import SvlibError, load_audio

MARKUP = "</script><b>$x_$"


def capture_html(function, *arguments, **options):
    with mock.patch(f"{function.__module__}.display") as display:
        function(*arguments, **options)
    return BeautifulSoup(display.call_args.args[0].data, "html.parser")


def test_display_functions_keep_text_as_text(signal):
    for html in (
        capture_html(svbook.show_table, [{MARKUP: MARKUP}], caption=MARKUP),
        capture_html(svbook.show_audio, {MARKUP: signal}),
        capture_html(svbook.show_block_diagram, {MARKUP: [MARKUP]}, caption=MARKUP),
        capture_html(svbook.show_scorecard, Claim(*[MARKUP] * 5, "held", "")),
        capture_html(svbook.show_figure, svbook.create_figure()[0], caption=MARKUP, alt=MARKUP),
    ):
        assert html.b is None and MARKUP in html.text


def test_show_audio_encodes_the_signal_at_a_fixed_peak(signal, tmp_path):
    url = capture_html(svbook.show_audio, {"Quiet": signal / 100}).audio["src"]
    (tmp_path / "player.mp3").write_bytes(base64.b64decode(url.partition(",")[2]))
    decoded = load_audio(tmp_path / "player.mp3")
    delay = np.correlate(decoded, signal).argmax()
    assert np.corrcoef(decoded[delay : delay + len(signal)], signal)[0, 1] > 0.98
    assert np.abs(decoded).max() == pytest.approx(0.7, abs=0.07)


def test_show_table_formats_numbers():
    rows = [{"a": 0.12345, "b": -0.0, "c": -12345.6, "d": np.nan}]
    html = capture_html(svbook.show_table, rows, caption="Rates.", label="Table 5.1")
    assert [cell.text for cell in html.select("td")] == ["0.123", "0", "−12,346", ""]
    assert html.figcaption.text == "Table 5.1. Rates."


def test_show_block_diagram_highlights_the_named_block():
    html = capture_html(svbook.show_block_diagram, ["A", "AB", "B"], highlight="AB", caption="")
    assert [block.text for block in html.select("[aria-current]")] == ["AB"]
    with pytest.raises(SvlibError, match="highlight must be one of A, got 'B'"):
        svbook.show_block_diagram(["A"], highlight="B", caption="")


def test_show_scorecard_links_to_a_notebook_or_to_a_page(example_book, monkeypatch):
    claim = Claim("Thesis 4.5", "No errors", "0%", "1%", "sample", "not held", "scoring-rule")
    monkeypatch.setattr("svbook.scorecard.BOOK_DIRECTORY", example_book)
    html = capture_html(svbook.show_scorecard, claim, with_links=True)
    assert html.a["href"] == "05-scoring.ipynb#scoring-rule"
    monkeypatch.setenv("SVLIB_BUILDING", str(example_book))
    monkeypatch.chdir(example_book / "appendices")
    html = capture_html(svbook.show_scorecard, claim, with_links=True)
    assert html.a["href"] == "../chapters/05-scoring.html#scoring-rule"
    with pytest.raises(SvlibError, match="absent"):
        svbook.show_scorecard(claim._replace(target="absent"), with_links=True)
