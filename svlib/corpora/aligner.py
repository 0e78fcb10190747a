"""Phone labels from pocketsphinx, for speech that has none. They are a model's labels."""

import functools
import math
import re
import threading
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from svlib.audio import SAMPLE_RATE, Seconds, Signal, normalise_peak
from svlib.cache import cached
from svlib.corpora.phones import CLASS_INDEX_BY_PHONE, Labels

if TYPE_CHECKING:
    from pocketsphinx import Decoder

PhoneOnsets: TypeAlias = list[tuple[str, Seconds]]

_FRAME_RATE = 100
_MAX_SAMPLE_COUNT = 60 * SAMPLE_RATE  # alignment costs length times words
_DECODER_LOCK = threading.Lock()  # the decoders are shared, and hold one utterance's state


@cached
def label_phones(signal: Signal, text: str) -> Labels:
    """Align ``text`` to ``signal``. Without a text, or if that fails, recognise the phones."""
    with _DECODER_LOCK:
        onsets = _align_text(signal, text) if len(signal) <= _MAX_SAMPLE_COUNT else []
        source = "aligner" if onsets else "recogniser"
        onsets = onsets or _recognise_phones(signal) or [("sil", 0.0)]
    merged_onsets: PhoneOnsets = []
    for name, start in onsets:
        phone = name.lower() if name.lower() in CLASS_INDEX_BY_PHONE else "sil"  # noise is silence
        if not (merged_onsets and phone == merged_onsets[-1][0] == "sil"):
            merged_onsets.append((phone, start))
    phones, starts = zip(*merged_onsets, strict=True)
    ends = np.append(starts[1:], len(signal) / SAMPLE_RATE)
    return Labels(phones, np.array(starts), ends, source)


def _align_text(signal: Signal, text: str) -> PhoneOnsets:
    words = re.findall(r"\w+(?:'\w+)*", text.lower().replace("’", "'"))
    if not words:
        return []
    decoder = _load_decoder(is_aligner=True)
    if not all(decoder.lookup_word(word) for word in words):
        return []
    try:
        decoder.set_align_text(" ".join(words))
        _run_decoder(decoder, signal)  # the first pass finds the words
        hypothesis = decoder.hyp()
        if hypothesis is None or len(hypothesis.hypstr.split()) != len(words):
            return []
        decoder.set_alignment()
        _run_decoder(decoder, signal)  # the second finds the phones inside them
        phones = decoder.get_alignment().phones()
        return [(phone.name, phone.start / _FRAME_RATE) for phone in phones]
    except RuntimeError:
        _load_decoder.cache_clear()  # a failure can leave the decoder inside an utterance
        return []


def _recognise_phones(signal: Signal) -> PhoneOnsets:
    decoder = _load_decoder(is_aligner=False)
    onsets: PhoneOnsets = []
    offset = 0.0
    for chunk in np.array_split(signal, math.ceil(len(signal) / _MAX_SAMPLE_COUNT)):
        _run_decoder(decoder, chunk)
        for segment in decoder.seg() or ():
            onsets.append((segment.word, offset + segment.start_frame / _FRAME_RATE))
        offset += len(chunk) / SAMPLE_RATE
    return onsets


def _run_decoder(decoder: "Decoder", signal: Signal) -> None:
    # Without dither, the decoder classifies digital silence as speech.
    dither = np.random.default_rng(0).integers(-1, 2, len(signal))
    samples = (normalise_peak(signal - signal.mean(), 16_000) + dither).astype(np.int16)
    decoder.reinit_feat()  # resets the noise estimate of the previous recording
    decoder.start_utt()
    decoder.process_raw(samples.tobytes(), full_utt=True)
    decoder.end_utt()


@functools.cache
def _load_decoder(*, is_aligner: bool) -> "Decoder":
    from pocketsphinx import Decoder, get_model_path

    if is_aligner:
        return Decoder(lm=None, bestpath=False, loglevel="FATAL")
    phone_model = get_model_path("en-us/en-us-phone.lm.bin")
    return Decoder(
        lm=None, dict=None, allphone=phone_model, lw=2.0, beam=1e-20, pbeam=1e-20, loglevel="FATAL"
    )
