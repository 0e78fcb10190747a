import pytest

from svlib.corpora.catalogue import read_corpus
from svlib.corpora.corpus import Utterance
from svlib.errors import SvlibError

CLEAN = 'path,speaker,session,text,sex\na/1.wav,007,mon,"One, two",F\nb/1.wav,NA,tue,,male\n'


@pytest.fixture
def parse_manifest(tmp_path):
    def parse(text):
        (tmp_path / "list.csv").write_bytes(text.encode())
        return read_corpus(tmp_path / "list.csv")

    return parse


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace(",", ";").replace("; ", ", "),
        CLEAN.replace(",", "\t").replace("\t ", ", "),
        CLEAN.replace("path,speaker", "File, Speaker ID").replace("/", "\\"),
        CLEAN + ",,,,\n" + CLEAN,
    ],
)
def test_read_manifest_equivalent_files(parse_manifest, tmp_path, text):
    corpus = parse_manifest(text)
    assert corpus.utterances == (
        Utterance("a/1", "007", tmp_path / "a/1.wav", "mon", "One, two"),
        Utterance("b/1", "NA", tmp_path / "b/1.wav", "tue"),
    )
    assert corpus.sex == {"007": "f", "NA": "m"}


def test_read_manifest_segments_and_channels(parse_manifest):
    text = "path,speaker,start,end,audio_channel\ncall.wav,a,0,2.5,0\ncall.wav,b,0,3,1\n"
    actual = [(item.time_range, item.audio_channel) for item in parse_manifest(text).utterances]
    assert actual == [((0, 2.5), 0), ((0, 3), 1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "one path and one speaker column"),
        ("path,person\na.wav,ann", "one path and one speaker column"),
        ("path,speaker\na.wav,", "line 2: the path or the speaker is empty"),
        ("path,speaker\na.wav,Lee, Ann", "line 2: more cells than columns"),
        ('path,speaker\na.wav,"ann\nb.wav,bob', "Check the quotes"),
        ("path,speaker\na.wav,ann\na.wav,bob", "line 3: a is listed twice"),
        ("path,speaker\na.wav,ann\nb.wav,Ann.", "speaker column has both 'Ann.' and 'ann'"),
        ("path,speaker,session\na.wav,ann,mon\nb.wav,ann,MON", "session column has both"),
        ("path,speaker,start\na.wav,ann,1", "line 2: expected a start and a later end"),
        ("path,speaker,audio_channel\na.wav,ann,left", "line 2: audio_channel must be"),
    ],
)
def test_read_manifest_invalid_file(parse_manifest, text, cause):
    with pytest.raises(SvlibError, match=f"list.csv.*{cause}"):
        parse_manifest(text)
