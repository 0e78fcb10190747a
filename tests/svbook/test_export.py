"""Notebooks of the example book: their text, handouts, and the working directory of the lab."""

import jupytext
import nbformat
import pytest

from svbook.lab import update_notebooks
from svbook.publishing.book import read_book
from svbook.publishing.export import export_notebook, write_handouts
from svlib import SvlibError

CHAPTER = "chapters/05-scoring"
VALUES = {'f"{rate:.1%}"': ["12.5%", "50.0%"], '"a <b>*name*"': ["a <b>*name*"], "12 + 1": ["13"]}


def export_page(directory, name, **options):
    book = read_book(directory)
    notebook = export_notebook(book, book.pages[name], VALUES, **options)
    assert notebook.problems == []
    content = nbformat.reads(notebook.text, 4)
    nbformat.validate(content)
    assert content.metadata.kernelspec.name == "python3"
    return content.cells


def join_sources(cells):
    return "\n".join(cell.source for cell in cells)


def replace_text(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("index", "[Lamél and Gauvain (1995)](reference.ipynb#cite-lamel1995)"),
        ("index", "([Lamél and Gauvain, 1995](reference.ipynb#cite-lamel1995))"),
        ("index", "[chapter 5](05-scoring.ipynb), whose [Figure 5.2](05-scoring.ipynb#fig-rank)"),
        ("index", "[(5.2)](05-scoring.ipynb#equation-eq-long) answer [Exercise 5.1]("),
        ("index", "[The rule](05-scoring.ipynb#scoring-rule)"),
        ("index", "[equal error rate](reference.ipynb#term-equal-error-rate)"),
        ("index", "such as `{speaker}` and `{n}`, are"),
        ("index", "> **Warning**\n> \n> This system must guard nothing: see [Table 5.1]("),
        (CHAPTER, "We get 12.5%, for a &lt;b>\\*name\\*."),
        (CHAPTER, "Then we get 50.0%, as in [Figure 5.3](#fig-line)."),
        (CHAPTER, "$$\na = b \\tag{5.1}\n$$"),
        (CHAPTER, 'show_figure(figure, label="Figure 5.3"'),
        (CHAPTER, "<summary>Solution</summary>\n\nThe answer is thirteen, or 13."),
        ("assignments/viterbi", "[the rule](05-scoring.ipynb#scoring-rule)"),
        ("appendices/reference", "**EER, Equal error rate.** The rate at which"),
        ("appendices/reference", "```python\npfs(signal, *, alpha=4, beta=1.7)\n```"),
        ("appendices/reference", "- ``alpha``: number of regions"),
        ("appendices/reference", "#### `svlib.features.Warp.widths`"),
        ("appendices/reference", "An example title."),
    ],
)
def test_export_notebook_writes_plain_markdown(example_book, name, expected):
    assert expected in join_sources(export_page(example_book, name))


def test_export_notebook_collapses_plotting_and_solution_code(example_book):
    cells = [cell for cell in export_page(example_book, CHAPTER) if cell.cell_type == "code"]
    visible = [cell.source for cell in cells if "jupyter" not in cell.metadata]
    assert visible == ["visibleidentifier = rate = 0.125", "# Your answer"]


def test_export_notebook_handout_keeps_numbers_and_omits_answers(example_book):
    text = join_sources(export_page(example_book, CHAPTER, with_solutions=False))
    assert "Exercise 5.1: By hand" in text and "Exercise 5.2: A project" in text
    assert "★☆☆☆" in text and "★★★★" in text and "# Your answer" in text
    assert "thirteen" not in text and "6 + 7" not in text


@pytest.mark.parametrize(
    "text",
    ["{ref}`absent`", "{cite:p}`absent`", "[a](absent.md)", "{eval}`absent`", "```{absent}\n```"],
)
def test_export_notebook_reports_what_it_cannot_convert(example_book, text):
    (example_book / "index.md").write_text(f"# Start\n\n{text}\n")
    book = read_book(example_book)
    (problem,) = export_notebook(book, book.pages["index"], {}).problems
    assert "absent" in problem


def test_export_notebook_reads_a_page_that_jupyterlab_saved(example_book):
    expected = join_sources(export_page(example_book, CHAPTER))
    path = example_book / f"{CHAPTER}.md"
    notebook = jupytext.read(path)
    for cell in notebook.cells:
        cell.metadata |= {"editable": True, "slideshow": {"slide_type": ""}}
    jupytext.write(notebook, path, fmt="md:myst")
    assert "+++" in path.read_text(encoding="utf-8")
    assert join_sources(export_page(example_book, CHAPTER)) == expected


def test_write_handouts_never_replaces_an_edit(example_book, tmp_path):
    paths = write_handouts(example_book, tmp_path / "handouts")
    names = {"index", "05-scoring", "assignment-viterbi", "reference"}
    assert {path.relative_to(tmp_path).as_posix() for path in paths} == {
        f"handouts/{name}.ipynb" for name in names
    }
    paths[0].write_text("a student's work")
    paths[1].unlink()
    with pytest.raises(SvlibError, match="index.ipynb exists and differs"):
        write_handouts(example_book, tmp_path / "handouts")
    assert paths[0].read_text() == "a student's work" and not paths[1].exists()


def test_update_notebooks_keeps_outputs_and_follows_the_page(example_book, tmp_path):
    path = tmp_path / "notebooks" / "05-scoring.ipynb"
    update_notebooks(example_book, path.parent)
    replace_text(path, '"execution_count": null', '"execution_count": 7')
    assert update_notebooks(example_book, path.parent) == []
    assert '"execution_count": 7' in path.read_text(encoding="utf-8")
    replace_text(example_book / f"{CHAPTER}.md", "rate = 0.5", "rate = 0.75")
    assert update_notebooks(example_book, path.parent) == []
    assert "rate = 0.75" in path.read_text(encoding="utf-8")


def test_update_notebooks_keeps_both_versions_of_a_conflict(example_book, tmp_path):
    path = tmp_path / "notebooks" / "05-scoring.ipynb"
    update_notebooks(example_book, path.parent)
    replace_text(path, "rate = 0.5", "rate = 0.25")
    replace_text(example_book / f"{CHAPTER}.md", "rate = 0.5", "rate = 0.75")
    (message,) = update_notebooks(example_book, path.parent)
    (new_path,) = path.parent.glob("05-scoring.new-*.ipynb")
    assert new_path.name in message and "rate = 0.75" in new_path.read_text(encoding="utf-8")
    for _ in range(2):  # the second time, the page has been removed
        update_notebooks(example_book, path.parent)
        assert "rate = 0.25" in path.read_text(encoding="utf-8")
        (example_book / f"{CHAPTER}.md").unlink(missing_ok=True)
