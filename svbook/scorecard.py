"""Published claims beside our results, as a table."""

from html import escape
from pathlib import Path

from IPython.display import HTML, display

from svbook.claims import Claim, load_claims
from svbook.markup import format_figure
from svbook.paths import BOOK_DIRECTORY, get_building_directory
from svbook.publishing.book import read_book
from svlib.errors import SvlibError

_HEADINGS = ("Claim", "Published", "Ours", "Verdict")
_ALIGN_LEFT = "<style>.sv-claims table :is(th, td) { text-align: left }</style>"  # in a notebook
_CAPTION = "Published claims beside our results. Brackets hold 95% intervals."


def show_scorecard(*topics: str | Claim, label: str = "", with_links: bool = False) -> None:
    """Show the claims of each topic, with our result and the verdict.

    Parameters
    ----------
    topics : names that ``svbook.claims.load_claims`` accepts, or individual claims
    label : a literal such as ``"tab-claims"``, which numbers the table
    with_links : whether each claim links to the section that tests it
    """
    claims: list[Claim] = []
    for topic in topics:
        claims += load_claims(topic) if isinstance(topic, str) else [topic]
    urls = _find_urls({claim.target for claim in claims}) if with_links else {}
    head = "".join(f"<th>{heading}</th>" for heading in _HEADINGS)
    body = "".join(_format_row(claim, urls.get(claim.target)) for claim in claims)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    content = f'{_ALIGN_LEFT}<div class="sv-table sv-claims" tabindex="0">{table}</div>'
    display(HTML(format_figure(content, _CAPTION, label)))


def _find_urls(labels: set[str]) -> dict[str, str]:
    """Return each label's URL, relative to the page or notebook that this kernel runs."""
    directory = get_building_directory()
    book = read_book(directory or BOOK_DIRECTORY)
    if missing_labels := labels - book.targets.keys():
        raise SvlibError(f"No page has the claims' target labels {sorted(missing_labels)}.")
    targets = {label: book.targets[label] for label in labels}
    if directory is None:
        return {label: target.get_notebook_url() for label, target in targets.items()}
    page_directory = Path.cwd().relative_to(directory).as_posix()
    return {label: target.get_html_url(page_directory) for label, target in targets.items()}


def _format_row(claim: Claim, url: str | None) -> str:
    section = escape(claim.section)
    if url is not None:
        section = f'<a href="{escape(url)}">{section}</a>'
    return (
        f"<tr><td>{escape(claim.claim)}<br><small>{section}</small></td>"
        f'<td data-heading="Published">{escape(claim.published)}</td>'
        f'<td data-heading="Ours">{escape(claim.ours)}<br>'
        f"<small>{escape(claim.corpus)}</small></td>"
        f'<td class="sv-{claim.verdict.replace(" ", "-")}">{escape(claim.verdict)}</td></tr>'
    )
