"""The kernel's half of the enrolment widget. ``widget.js`` is the browser's half (chapter 18)."""

import os
import shutil
import tempfile
from html import escape
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from IPython.display import HTML

from svbook.enrolment.storage import (
    count_recordings,
    get_voices_directory,
    move_recordings,
    remove_speaker,
)
from svbook.markup import encode_figure, format_image
from svbook.paths import BOOK_DIRECTORY, IS_CHECKOUT, LEGACY_VOICES_PATH, get_building_directory
from svbook.plots import create_figure, plot_speaker_ranking
from svlib.errors import SvlibError
from svlib.files import PathLike
from svlib.voices import Identification, add_recordings, identify

SENTENCES = (
    "The morning train was late again, so we walked along the river and bought fresh bread.",
    "Please measure the kitchen window before you choose a shade of yellow for the curtains.",
    "Five young musicians played jazz in the square until the church bell rang at midnight.",
    "My brother thinks that good coffee needs nothing more than clean water and enough time.",
    "A sudden storm blew the garden chairs over the hedge and into our neighbour's pond.",
    "Would you show me which of these roads leads north to the village beyond the bridge?",
)
_PLACEHOLDER = (
    "<p><em>The recorder appears here in the notebook. It needs a running kernel.</em></p>"
)


class EnrolmentWidget(anywidget.AnyWidget):
    """Answers the browser's requests: ``upload``, ``enrol``, ``identify`` and ``remove``.

    Jupyter silently drops a message over 10 MB, so each file arrives in acknowledged chunks.
    """

    _esm = Path(__file__).with_name("widget.js").read_text(encoding="utf-8")
    _css = Path(__file__).with_name("widget.css").read_text(encoding="utf-8")
    sentences = traitlets.List(list(SENTENCES)).tag(sync=True)
    recording_counts = traitlets.Dict().tag(sync=True)
    notice = traitlets.Unicode().tag(sync=True)

    def __init__(self, directory: Path, notice: str) -> None:
        super().__init__(notice=notice, recording_counts=count_recordings(directory))
        self.directory = directory
        self._temporary_directory = tempfile.TemporaryDirectory(prefix="svbook-")
        self.on_msg(lambda _, request, buffers: self.send(self.handle_request(request, buffers)))

    def handle_request(self, request: dict[str, Any], buffers: list[Any]) -> dict[str, Any]:
        """Return the reply to ``request``: its ``id``, and the ``html`` or ``error`` to show."""
        upload_directory = Path(self._temporary_directory.name, str(int(request["upload_id"])))
        paths = [
            upload_directory / str(index) / Path(name).name
            for index, name in enumerate(request["file_names"])
        ]
        is_uploading = False
        try:
            match request["action"]:
                case "upload":
                    _write_chunk(paths[request["file_index"]], request["offset"], buffers[0])
                    is_uploading, html = True, ""
                case "enrol":
                    html = self._enrol(request["name"], paths)
                case "identify":
                    html = self._identify(paths)
                case "remove":
                    remove_speaker(self.directory, request["name"])
                    html = f"Removed {escape(request['name'])}, and cleared svlib's cache."
            self.recording_counts = count_recordings(self.directory)
            return {"id": request["id"], "html": html}
        except Exception as error:  # without a reply, the browser would wait for ever
            message = str(error) if isinstance(error, SvlibError) else repr(error)
            for path in paths:
                message = message.replace(f"{path.parent}{os.sep}", "")
            return {"id": request["id"], "error": message}
        finally:
            if not is_uploading:
                shutil.rmtree(upload_directory, ignore_errors=True)

    def _enrol(self, name: str, paths: list[Path]) -> str:
        previous_count = sum(count_recordings(self.directory).values())
        add_recordings(self.directory, name, *paths)
        added_count = sum(count_recordings(self.directory).values()) - previous_count
        name = escape(name.strip())
        if added_count == 0:
            return f"{_format_names(paths)}: already enrolled for {name}. Nothing was added."
        message = f"{_format_names(paths)}: enrolled for {name}."
        if added_count < len(paths):
            message += f" Duplicates skipped: {len(paths) - added_count}."
        return message

    def _identify(self, paths: list[Path]) -> str:
        if not any(count_recordings(self.directory).values()):
            raise SvlibError("Nobody is enrolled yet. Enter a name and enrol a recording first.")
        identification = identify(self.directory, *paths)
        figure, axes = create_figure(height=0.8 + 0.25 * min(len(identification.scores), 8))
        plot_speaker_ranking(axes, identification)
        alt = "A bar for each enrolled speaker's score, and a line at the threshold."
        return (
            f"<p>{_format_names(paths)}: <b>{escape(identification.speaker or 'nobody known')}</b>."
            f" {escape(_explain_decision(identification))}</p>"
            f"{format_image(figure, encode_figure(figure), alt)}"
        )


def build_enrolment_widget(directory: PathLike | None = None) -> EnrolmentWidget | HTML:
    """Return a widget that records or uploads speech, enrols it, and identifies its speaker.

    The built book has no kernel, so there the result is a note instead.

    Parameters
    ----------
    directory : where to store recordings, in a subdirectory for each speaker. The default is
        ``my-voices`` in svlib's user data directory, and recordings in a checkout's
        ``book/chapters/my-voices`` are moved there.
    """
    if get_building_directory():
        return HTML(_PLACEHOLDER)
    voices_directory = Path(directory or get_voices_directory()).expanduser().absolute()
    notice = f"Recordings are stored in {voices_directory}."
    legacy_directory = BOOK_DIRECTORY / LEGACY_VOICES_PATH
    if directory is None and IS_CHECKOUT and move_recordings(legacy_directory, voices_directory):
        notice += f" Those in {legacy_directory} were moved there."
    return EnrolmentWidget(voices_directory, notice)


def _write_chunk(path: Path, offset: int, chunk: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab" if offset else "wb") as file:
        if file.tell() != offset:
            raise SvlibError(f"{path}: part of the upload was lost. Try again.")
        file.write(chunk)


def _format_names(paths: list[Path]) -> str:
    return escape(", ".join(path.name for path in paths))


def _explain_decision(identification: Identification) -> str:
    name, score = next(iter(identification.scores.items()))
    sentences = [
        f"The best match is {name}, whose log-likelihood ratio of {score:z.1f} "
        f"{'reaches' if identification.speaker else 'is below'} the threshold of "
        f"{identification.threshold:z.1f}."
    ]
    if identification.speaker is None:
        sentences.append(f"If this is {name}, enrol more sentences or test a longer recording.")
    sentences += identification.limitations
    sentences += [f"Left out {item}: {reason}" for item, reason in identification.left_out.items()]
    return " ".join(sentences)
