"""How far pocketsphinx's labels agree with the sample's own (the appendix on other corpora)."""

from collections import Counter
from dataclasses import replace

import numpy as np

from svbook.analysis import match_boundaries
from svbook.tables.experiments import summarise_evaluation
from svbook.tables.recipe import Recipe, Rows, build_grid
from svlib.corpora import Labels, Recording, read_corpus
from svlib.experiments import evaluate
from svlib.features import THESIS_FRAME_RATE

_CLOSURES = ("bcl", "dcl", "gcl", "pcl", "tcl", "kcl")


def count_agreements(labels: Labels, reference: Labels) -> dict[str, int]:
    """Count the frames whose class agrees, and the boundaries that lie within 20 ms.

    The aligner has no closures, so frames are also counted with each closure taken as a stop.
    """
    times = (np.arange(int(reference.ends[-1] * THESIS_FRAME_RATE)) + 0.5) / THESIS_FRAME_RATE
    merged_phones = tuple("t" if phone in _CLOSURES else phone for phone in reference.phones)
    classes, strict_classes, merged_classes = (
        each.classes[each.boundaries.searchsorted(times)]
        for each in (labels, reference, replace(reference, phones=merged_phones))
    )
    return {
        "frames": len(times),
        "same class": int(np.sum(classes == strict_classes)),
        "same class with closures": int(np.sum(classes == merged_classes)),
        "reference boundaries": len(reference.boundaries),
        "recalled": int(match_boundaries(reference.boundaries, labels.boundaries).sum()),
        "proposed boundaries": len(labels.boundaries),
        "correct": int(match_boundaries(labels.boundaries, reference.boundaries).sum()),
    }


def compute_label_agreement(source: str) -> Rows:
    """Agreement with the sample's labels, and the segment system's error rates on each kind."""
    sample = read_corpus("sample")
    utterances = sample.utterances
    if source != "corpus":
        utterances = tuple(replace(utterance, label_path=None) for utterance in utterances)
    if source == "recogniser":
        utterances = tuple(replace(utterance, text="") for utterance in utterances)
    counts: Counter[str] = Counter()
    for utterance, original in zip(utterances, sample.utterances, strict=True):
        labels = Recording(utterance).labels()
        counts.update(count_agreements(labels, Recording(original).labels()) | {labels.source: 1})
    row = {
        "source": source,
        "utterances": len(utterances),
        "recognised": counts["recogniser"],
        "same_class": counts["same class"] / counts["frames"],
        "same_class_with_closures": counts["same class with closures"] / counts["frames"],
        "recall": counts["recalled"] / counts["reference boundaries"],
        "precision": counts["correct"] / counts["proposed boundaries"],
    }
    evaluation = evaluate(replace(sample, utterances=utterances), protocol="rotate")
    return [summarise_evaluation(evaluation) | row]


RECIPES = [
    Recipe(
        "labels",
        compute_label_agreement,
        build_grid(source=["corpus", "aligner", "recogniser"]),
        check={"source": "aligner"},
        corpora=("sample",),
    )
]
