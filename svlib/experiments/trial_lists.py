"""A list of trials: matching it with another, and finding the speakers behind its ids."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from os.path import splitext

import numpy as np

from svlib.arrays import BoolArray, FloatArray, IntArray
from svlib.corpora.layouts import AUDIO_SUFFIXES, normalise_name
from svlib.errors import SvlibError

MAX_PREFIX_LENGTH = 12  # fields of an id that may together name its speaker


@dataclass(frozen=True, eq=False, repr=False)
class TrialList:
    """Trials in the order of their file, with labels and scores where the file has them.

    Parameters
    ----------
    name : the file's path or a description, for messages
    ids : each distinct model and test id
    pairs : shape (trial_count, 2), indices into ``ids`` of each trial's model and test;
        None for a file of only scores and labels
    is_target, scores : shape (trial_count,), or None
    """

    name: str
    ids: list[str]
    pairs: IntArray | None
    is_target: BoolArray | None
    scores: FloatArray | None

    def __repr__(self) -> str:
        columns = (self.pairs, self.is_target, self.scores)
        trial_count = max(len(column) for column in columns if column is not None)
        return f"{self.name}: {trial_count:,} trials, {len(self.ids):,} ids"

    def get_pairs(self) -> IntArray:
        """Return ``pairs``, or raise if the trials have no ids."""
        if self.pairs is None:
            raise SvlibError(f"{self.name} has no model and test ids. Give a file that has them.")
        return self.pairs

    def get_labels(self) -> BoolArray:
        """Return ``is_target``, or raise if the trials have no labels."""
        if self.is_target is None:
            raise SvlibError(f"{self.name} has no labels. Give a labelled trial list as --key.")
        return self.is_target

    def get_scores(self) -> FloatArray:
        """Return ``scores``, or raise if the trials have not been scored."""
        if self.scores is None:
            raise SvlibError(f"{self.name} has no scores. Score it with `svlib score`.")
        return self.scores

    def split_scores(self) -> tuple[FloatArray, FloatArray]:
        """Return the target scores and the non-target scores."""
        scores, is_target = self.get_scores(), self.get_labels()
        if is_target.all() or not is_target.any():
            raise SvlibError(
                f"{self.name} has {is_target.sum():,} target and {(~is_target).sum():,} "
                "non-target trials. Error rates need both kinds."
            )
        return scores[is_target], scores[~is_target]


def normalise_id(recording_id: str) -> str:
    """Return the form shared by VoxCeleb's ``a/b/c.wav``, SpeechBrain's and Kaldi's ``a-b-c``."""
    stem, suffix = splitext(recording_id)  # noqa: PTH122 (an id need not be a path)
    name = stem if suffix.lower() in AUDIO_SUFFIXES else recording_id
    return normalise_name(name).replace("\\", "/").removeprefix("./").replace("/", "-")


def align_scores(scored: TrialList, key: TrialList) -> TrialList:
    """Return the trials of ``key``, in its order, with the scores of ``scored``.

    Both must hold the same trials, equally often, and agree on any labels that both have.
    """
    id_lists = [list(map(normalise_id, trials.ids)) for trials in (scored, key)]
    if any(len(set(ids)) < len(ids) for ids in id_lists):  # such as a.wav beside a.flac
        id_lists = [scored.ids, key.ids]
    names, indices = np.unique(np.array(id_lists[0] + id_lists[1], object), return_inverse=True)
    scored_indices, key_indices = np.split(indices, [len(scored.ids)])
    scored_codes = scored_indices[scored.get_pairs()] @ [len(names), 1]  # one integer a trial
    key_codes = key_indices[key.get_pairs()] @ [len(names), 1]
    scored_order, key_order = scored_codes.argsort(kind="stable"), key_codes.argsort(kind="stable")
    scored_codes.sort()
    key_codes.sort()
    if not np.array_equal(scored_codes, key_codes):
        common_count = min(len(scored_codes), len(key_codes))
        differs = np.append(scored_codes[:common_count] != key_codes[:common_count], True)
        index = differs.argmax()
        code = min([*scored_codes[index : index + 1], *key_codes[index : index + 1]])
        raise SvlibError(
            f"{scored.name} ({len(scored_codes):,} trials) and {key.name} ({len(key_codes):,}) "
            f"must hold the same trials, but '{' '.join(names[list(divmod(code, len(names)))])}' "
            f"occurs {np.sum(scored_codes == code)} times in the first and "
            f"{np.sum(key_codes == code)} times in the second."
        )
    del scored_codes, key_codes
    order = np.empty_like(key_order)
    order[key_order] = scored_order
    is_target = key.is_target if scored.is_target is None else scored.is_target[order]
    if key.is_target is not None and (conflicts := np.flatnonzero(is_target != key.is_target)).size:
        model, test = (key.ids[index] for index in key.get_pairs()[conflicts[0]])
        raise SvlibError(
            f"{scored.name} and {key.name} label {len(conflicts):,} trials differently, "
            f"such as '{model} {test}'. Correct one of them."
        )
    return replace(key, name=scored.name, is_target=is_target, scores=scored.get_scores()[order])


def find_speakers(trials: TrialList, speaker_by_id: Mapping[str, str] | None) -> IntArray | None:
    """Return the speaker index of each id, or None if the speakers are unknown.

    Without ``speaker_by_id``, an id's speaker is its shortest prefix that explains every label,
    as ``id10270`` does in ``id10270/x6uYqmx31kE/00001.wav``. Failing that, the labels themselves
    must settle for every two ids whether they are one speaker, as those of a full matrix do.
    """
    if speaker_by_id is not None:
        return _look_up_speakers(trials, speaker_by_id)
    if trials.pairs is None:
        return None
    fields = [re.split(r"[-_/\\]", recording_id) for recording_id in trials.ids]
    for length in range(1, min(max(map(len, fields)), MAX_PREFIX_LENGTH + 1)):
        speakers = _index_speakers("-".join(parts[:length]) for parts in fields)
        if not _find_contradictions(trials, speakers).any():
            return speakers
    return _link_speakers(trials)


def _index_speakers(names: Iterable[str]) -> IntArray:
    return np.unique(np.array(list(names), object), return_inverse=True)[1].astype(np.int32)


def _find_contradictions(trials: TrialList, speakers: IntArray) -> BoolArray:
    model_speakers, test_speakers = speakers[trials.get_pairs()].T
    return (model_speakers == test_speakers) != trials.get_labels()


def _look_up_speakers(trials: TrialList, speaker_by_id: Mapping[str, str]) -> IntArray:
    known = {normalise_id(name): name for name in speaker_by_id.values()}  # a model may be one
    known |= {normalise_id(recording_id): name for recording_id, name in speaker_by_id.items()}
    if missing := [name for name in trials.ids if normalise_id(name) not in known]:
        raise SvlibError(
            f"utt2spk lacks {len(missing):,} ids of {trials.name}: add {missing[0]!r}."
        )
    speakers = _index_speakers(known[normalise_id(name)] for name in trials.ids)
    if (contradictions := _find_contradictions(trials, speakers)).any():
        model, test = (trials.ids[index] for index in trials.get_pairs()[contradictions.argmax()])
        raise SvlibError(f"utt2spk contradicts the label of '{model} {test}' in {trials.name}.")
    return speakers


def _link_speakers(trials: TrialList) -> IntArray | None:
    """Join ids by their target trials, and accept the groups if all were tried as non-targets."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs, is_target = trials.get_pairs(), trials.get_labels()
    links = np.ones(is_target.sum(), bool), tuple(pairs[is_target].T)
    group_count, groups = connected_components(coo_array(links, (len(trials.ids),) * 2), False)
    distinct_pair_count = len(np.unique(np.sort(groups[pairs[~is_target]]) @ [group_count, 1]))
    is_complete = distinct_pair_count == group_count * (group_count - 1) // 2
    if not is_complete or _find_contradictions(trials, groups).any():
        return None
    model_names = {groups[index]: trials.ids[index] for index in np.unique(pairs[:, 0])}
    return _index_speakers(model_names.get(group, f" {group}") for group in groups)
