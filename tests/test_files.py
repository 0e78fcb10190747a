import os

import pytest

from svlib.files import write_atomically


def test_write_atomically_keeps_the_old_content_after_a_failure(tmp_path):
    path = tmp_path / "scores.tsv"
    path.write_text("old")
    with pytest.raises(KeyError), write_atomically(path) as temporary_path:
        temporary_path.write_text("half")
        raise KeyError
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_write_atomically_replaces_neither_a_link_nor_a_pipe(tmp_path):
    target, link, pipe = (tmp_path / name for name in ("target", "link", "pipe"))
    link.symlink_to(target)
    with write_atomically(link) as temporary_path:
        temporary_path.write_text("new")
    assert link.is_symlink()
    assert target.read_text() == "new"
    os.mkfifo(pipe)
    with write_atomically(pipe) as temporary_path:
        assert temporary_path == pipe
    assert pipe.is_fifo()
