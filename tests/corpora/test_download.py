import hashlib
import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import soundfile

from svlib.audio import load_audio
from svlib.corpora import subsets
from svlib.corpora.catalogue import DOWNLOAD_NAMES, OPEN_CORPORA, read_corpus
from svlib.corpora.download import ARCHIVES, download_corpus
from svlib.errors import SvlibError


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.request_count += 1
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()
        self.wfile.write(self.server.corrupt(self.server.content))

    def log_message(self, *_):
        pass


def compute_sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture
def data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("SVLIB_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def serve_archive(data_directory, monkeypatch):
    """Serve an archive on loopback in place of the published one. A str member is a link."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.request_count, server.status, server.corrupt = 0, 200, bytes
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def serve(name, members, **changes):
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as tar:
            for path, content in members.items():
                member = tarfile.TarInfo(path)
                if isinstance(content, str):
                    member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
        server.content = buffer.getvalue()
        url = f"http://127.0.0.1:{server.server_port}/archive"
        defaults = {"url": url, "sha256": compute_sha256(server.content), "content_hash": None}
        monkeypatch.setitem(ARCHIVES, name, ARCHIVES[name]._replace(**defaults | changes))
        return server

    yield serve
    server.shutdown()
    server.server_close()


@pytest.fixture
def build_audio(signal):
    def build(duration, container="FLAC", rate=16_000):
        buffer = io.BytesIO()
        soundfile.write(buffer, np.resize(signal, round(duration * rate)), rate, format=container)
        return buffer.getvalue()

    return build


@pytest.fixture
def background(build_audio):
    names = ["19-9-0000", "19-10-0000", "19-10-0001"]
    names += [f"{speaker}-1-0000" for speaker in (103, 20, 3, 40, 5)]
    template = "LibriSpeech/train-clean-100/{}/{}/{name}.flac"
    return {template.format(*name.split("-"), name=name): build_audio(6) for name in names}


def list_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return sorted(path.relative_to(directory).as_posix() for path in paths)


def test_archives_cover_catalogue():
    assert sorted(DOWNLOAD_NAMES) == sorted(ARCHIVES)
    for corpus in OPEN_CORPORA.values():
        for name, directory in corpus.directories.items():
            assert f"{directory}/".startswith(f"{ARCHIVES[name].directory}/")
    assert {len(item.sha256 or item.content_hash) for item in ARCHIVES.values()} == {64}


def test_download_corpus_speechocean(serve_archive, build_audio, data_directory, monkeypatch):
    monkeypatch.setattr(subsets, "SPEECHOCEAN_SPEAKER_COUNT", 2)
    members = {}
    for prefix, half in enumerate(["train", "test"]):
        ages = {f"{prefix}4": 9, f"{prefix}1": 6, f"{prefix}3": 25, f"{prefix}2": 9}
        speakers = {f"{name}{index:02}": name for name in ages for index in reversed(range(12))}
        paths = {name: f"WAVE/SPEAKER{speaker}/{name}.WAV" for name, speaker in speakers.items()}
        tables = {"spk2age": ages, "utt2spk": speakers, "wav.scp": paths}
        for name, rows in (tables | {"text": dict.fromkeys(paths, "HELLO")}).items():
            members[f"{half}/{name}"] = "".join(f"{key}\t{rows[key]}\n" for key in rows).encode()
        members |= dict.fromkeys(paths.values(), build_audio(0.2, "WAV"))
    for name in ("speechocean762", "speechocean762-full"):
        serve_archive(name, {f"speechocean762/{path}": members[path] for path in members})
        download_corpus(name)

    for prefix, corpus in enumerate(map(read_corpus, ["development", "test"])):
        expected = [f"{prefix}{speaker}{index:02}" for speaker in (2, 3) for index in range(10)]
        assert [item.id for item in corpus.utterances] == expected
        assert {item.text for item in corpus.utterances} == {"HELLO"}
        assert (corpus.age, corpus.left_out) == ({f"{prefix}2": "9", f"{prefix}3": "25"}, {})
    assert len(list(data_directory.glob("speechocean762/**/*.WAV"))) == 40
    assert len(read_corpus("speechocean762-train").utterances) == 48
    assert len(list(data_directory.iterdir())) == 2


def test_download_corpus_librispeech_subset(serve_archive, build_audio):
    durations = {
        "1/1": [2.5] * 10,  # enough for ten, but not the shortest
        "1/2": [1.9, 3.0, *[2.2] * 10],
        "1/3": [2.4, 2.0, 2.1, 2.1, 2.1],
        "1/4": [2.0] * 3,
        "2/1": [2.0] * 14,  # only one chapter
        "3/1": [2.0] * 9,  # no chapter with ten
        "3/2": [2.0] * 4,
    }
    members = {}
    for chapter, chapter_durations in durations.items():
        prefix = chapter.replace("/", "-")
        stem = f"LibriSpeech/test-clean/{chapter}/{prefix}"
        for index, duration in enumerate(chapter_durations):
            members[f"{stem}-{index:04}.flac"] = build_audio(duration)
        lines = (f"{prefix}-{index:04} HI\n" for index in range(14))
        members[f"{stem}.trans.txt"] = "".join(lines).encode()
    serve_archive("librispeech", members)
    assert [path.name for path in download_corpus("librispeech").iterdir()] == ["1"]
    expected = [f"1-2-{index:04}" for index in range(2, 12)]
    expected += [f"1-3-{index:04}" for index in range(1, 5)]
    utterances = read_corpus("librispeech").utterances
    assert [(item.id, item.text) for item in utterances] == [(name, "HI") for name in expected]


def test_download_corpus_background(serve_archive, background, signal, capsys):
    server = serve_archive("background", background)
    assert download_corpus("background") == download_corpus("background")
    assert server.request_count == 1
    assert capsys.readouterr().out.startswith("Fetching about 6,387 MB")
    utterances = read_corpus("background").utterances
    assert [item.path.stem[:-5] for item in utterances] == ["103-1", "19-10", "20-1", "3-1", "5-1"]
    np.testing.assert_array_equal(load_audio(utterances[0].path), np.resize(signal, 80_000))


def test_download_corpus_whole_librispeech(serve_archive, build_audio):
    for speaker, part in enumerate(["dev-clean", "dev-other"]):
        members = {f"LibriSpeech/{part}/{speaker}/7/{speaker}-7-0000.flac": build_audio(1)}
        serve_archive(f"librispeech-{part}", members | {"LibriSpeech/SPEAKERS.TXT": b"0|F\n1|M"})
        download_corpus(f"librispeech-{part}")
    corpus = read_corpus("librispeech-dev")
    assert [item.id for item in corpus.utterances] == ["0-7-0000", "1-7-0000"]
    assert corpus.sex == {"0": "f", "1": "m"}


@pytest.mark.parametrize(
    ("name", "prefix", "expected_files", "other_files"),
    [
        (
            "speech-commands",
            "./",
            ["LICENSE", "_background_noise_/hum.wav", "bed/00176480_nohash_0.wav"],
            ["./testing_list.txt"],
        ),
        (
            "room-responses",
            "IR-Library-07cbb6f8779a4a448d02355c355f0cef8916b78d/Rooms/",
            ["Public/Old Hall/Far (Left).wav"],
            ["IR-Library-07cbb6f8779a4a448d02355c355f0cef8916b78d/Noise/Rooms/Hall/a.wav"],
        ),
        ("esc-10", "ESC-50/audio/", ["1-10-A-0.wav", "esc50.csv"], ["ESC-50/audio/1-11-A-14.wav"]),
    ],
)
def test_download_corpus_selects_members(serve_archive, name, prefix, expected_files, other_files):
    content = b"filename,esc10\n1-10-A-0.wav,True\n1-11-A-14.wav,False\n"
    paths = [prefix + path for path in expected_files] + other_files
    serve_archive(name, dict.fromkeys(paths, content))
    assert list_files(download_corpus(name)) == expected_files


def test_download_corpus_harper_valley(serve_archive, signal):
    call = np.r_[np.resize(signal[8000:40_000] * 4, 80_000), np.zeros(40_000, np.float32)]
    buffer = io.BytesIO()
    soundfile.write(buffer, call, 8000, format="WAV")
    turn = {"start_ms": 500, "offset_ms": 0, "duration_ms": 2500, "human_transcript": "a b c d e"}
    changes = [{"speaker_role": "agent"}] * 12 + [
        {"start_ms": 1250},
        {"duration_ms": 2499},
        {"duration_ms": 6001},
        {"human_transcript": "a b c d"},
        {"human_transcript": "a b c d [noise]"},
        {"start_ms": 9500},  # mostly silent
    ]
    turns = [
        turn | {"index": index, "speaker_role": "caller"} | change
        for index, change in enumerate(changes)
    ]
    metadata = {"agent": {"speaker_id": 4}, "caller": {"speaker_id": 17}, "session": "Round 3"}
    members = {
        "repository/data/metadata/c1.json": json.dumps(metadata).encode(),
        "repository/data/transcript/c1.json": json.dumps(turns).encode(),
        "repository/data/audio/agent/c1.wav": buffer.getvalue(),
        "repository/data/audio/caller/c1.wav": buffer.getvalue(),
    }
    serve_archive("harper-valley", members)
    download_corpus("harper-valley")

    names = [f"c1-{index}" for index in range(12)]
    names.sort(key=lambda name: compute_sha256(name.encode()))
    corpus = read_corpus("harper-valley")
    expected_ids = [*(f"04/3/{name}" for name in sorted(names[:10])), "17/3/c1-12"]
    assert ([item.id for item in corpus.utterances], corpus.left_out) == (expected_ids, {})
    samples, rate = soundfile.read(corpus.utterances[-1].path)
    np.testing.assert_array_equal(samples, call[10_000:30_000])
    assert (rate, corpus.utterances[-1].text) == (8000, "a b c d e")


def test_download_corpus_harper_valley_calls(serve_archive, monkeypatch):
    monkeypatch.setattr(subsets, "MIXED_CALL_COUNT", 2)
    turn = {"start_ms": 0, "offset_ms": 0, "duration_ms": 1000, "human_transcript": "yes [noise]"}
    turns = [
        turn | {"speaker_role": "caller"},
        turn | {"speaker_role": "agent", "offset_ms": 500},
        turn | {"speaker_role": "caller", "human_transcript": "[noise] [laughter]"},
    ]
    buffer, calls, members = io.BytesIO(), ["c1", "c2", "c3"], {}
    soundfile.write(buffer, np.full(8000, 0.25), 8000, format="WAV")
    for call in calls:
        members[f"repository/data/metadata/{call}.json"] = b"{}"
        members[f"repository/data/transcript/{call}.json"] = json.dumps(turns).encode()
        for role in ("agent", "caller"):
            members[f"repository/data/audio/{role}/{call}.wav"] = buffer.getvalue()
    serve_archive("harper-valley-calls", members)
    download_corpus("harper-valley-calls")

    corpus = read_corpus("harper-valley-calls")
    calls.sort(key=lambda name: compute_sha256(name.encode()))
    assert (corpus.speakers, corpus.left_out) == (sorted(calls[:2]), {})
    path = corpus.utterances[0].path
    np.testing.assert_allclose(soundfile.read(path)[0], np.repeat([0.45, 0.9, 0.45], 4000), 1e-3)
    expected_lines = ["start,end,speaker", "0.0,1.0,caller", "0.5,1.5,agent"]
    assert path.with_name("turns.csv").read_text().splitlines() == expected_lines


@pytest.mark.parametrize("has_sha256", [True, False])
@pytest.mark.parametrize(
    ("status", "corrupt", "cause"),
    [
        (200, lambda content: content[: len(content) // 2], "[Tt]ry again"),
        (200, lambda content: content[::-1], "wrong checksum"),
        (404, bytes, "Could not fetch"),
    ],
    ids=["truncated", "altered", "missing"],
)
def test_download_corpus_failure(serve_archive, data_directory, status, corrupt, cause, has_sha256):
    content_hash = compute_sha256(f"bed/a.wav {compute_sha256(b'a')[:32]}".encode())
    changes = {} if has_sha256 else {"sha256": None, "content_hash": content_hash}
    server = serve_archive("speech-commands", {"bed/a.wav": b"a"}, **changes)
    server.status, server.corrupt = status, corrupt
    with pytest.raises(SvlibError, match=cause):
        download_corpus("speech-commands")
    assert list_files(data_directory) == []
    server.status, server.corrupt = 200, bytes
    download_corpus("speech-commands")
    assert list_files(data_directory) == ["speech-commands/bed/a.wav"]


def test_download_corpus_wrong_content_hash(serve_archive, data_directory):
    serve_archive("speech-commands", {"bed/a.wav": b"a"}, sha256=None, content_hash="0" * 64)
    with pytest.raises(SvlibError, match="wrong checksum"):
        download_corpus("speech-commands")
    assert list_files(data_directory) == []


def test_download_corpus_interrupt_keeps_archive(serve_archive, background):
    def interrupt(_):
        with pytest.raises(SvlibError, match="svlib download background"):
            read_corpus("background")
        raise KeyboardInterrupt

    server = serve_archive("background", background)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setitem(ARCHIVES, "background", ARCHIVES["background"]._replace(reduce=interrupt))
        download_corpus("background")
    download_corpus("background")
    assert (len(read_corpus("background").speakers), server.request_count) == (5, 1)


def test_download_corpus_writes_only_inside_directory(serve_archive, background, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    unsafe_members = {
        "../../../../escaped.txt": b"x",
        "../../../../LICENSE.TXT": b"x",
        str(tmp_path / "absolute.txt"): b"x",
        "LibriSpeech/train-clean-100/7/7/7-7-0000.flac": str(tmp_path / "private.txt"),
    }
    serve_archive("background", background | unsafe_members)
    directory = download_corpus("background")
    outside = [path for path in list_files(tmp_path) if "librispeech/background/" not in path]
    assert outside == ["private.txt"]
    assert not (directory / "7").exists()
