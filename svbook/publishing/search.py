"""What the built book's search finds: definitions first, and no plotting code."""

from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

_MAX_TERM_WORD_COUNT = 5


def index_definitions(app: Sphinx, doctree: nodes.document) -> None:
    """Make each bold term in a paragraph a main index entry, which ranks above full-text hits."""
    for node in list(doctree.findall(nodes.strong)):
        words = node.astext().split()
        is_term = 0 < len(words) <= _MAX_TERM_WORD_COUNT and words[-1][-1] not in ".:?!"
        if is_term and isinstance(node.parent, nodes.paragraph):
            term = " ".join(words)
            if not node.parent["ids"]:
                serial_number = app.env.new_serialno("definition")
                node.parent["ids"].append(f"definition-{serial_number}")
            entry = ("single", term.replace(";", ","), node.parent["ids"][0], "main", None)
            node.parent += addnodes.index(entries=[entry])


def exclude_code_cells(app: Sphinx) -> None:
    """Keep hidden cells' code and all import statements out of the search index."""
    builder: Any = app.builder
    index_page = builder.index_page

    def index_visible_text(name: str, doctree: nodes.document, title: str) -> None:
        doctree = doctree.deepcopy()
        for cell in list(doctree.findall(nodes.container)):
            if cell.get("nb_element") == "cell_code":
                _remove_code(cell)
        index_page(name, doctree, title)

    builder.index_page = index_visible_text


def _remove_code(cell: nodes.Element) -> None:
    is_hidden = {"tag_hide-input", "tag_hide-cell"} & set(cell["classes"])
    for listing in cell.findall(nodes.literal_block):
        lines = [] if is_hidden else listing.astext().splitlines()
        code = "\n".join(line for line in lines if not line.startswith(("import ", "from ")))
        listing.children = [nodes.Text(code)]
