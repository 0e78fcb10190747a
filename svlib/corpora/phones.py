"""Phone labels, and the six broad classes of the thesis's Table 2-1 (chapter 4)."""

from dataclasses import dataclass

import numpy as np

from svlib.arrays import FloatArray, IntArray

# The table omits uw and y; both count as vowels here. The aligner's phones are a subset of these,
# with sil for silence and no closures: there a stop includes its closure.
PHONES_BY_CLASS = {
    "vowel": "iy ih eh aa ay ix ey oy aw w r l el er ah ax ao ow uh axr ax-h ux ae uw y",
    "stop": "b d g p t k",
    "nasal": "m em n en nx ng eng dx q",
    "strong fricative": "s sh z zh ch jh",
    "weak fricative": "f th dh v hh hv",
    "silence": "pcl tcl kcl bcl dcl gcl pau epi h# sil",
}
PHONE_CLASSES = tuple(PHONES_BY_CLASS)
CLASS_INDEX_BY_PHONE = {
    phone: class_index
    for class_index, phones in enumerate(PHONES_BY_CLASS.values())
    for phone in phones.split()
}
SILENCE_CLASS = PHONE_CLASSES.index("silence")


@dataclass(frozen=True)
class Labels:
    """The phones of one recording, in order."""

    phones: tuple[str, ...]
    starts: FloatArray  # seconds
    ends: FloatArray
    source: str  # "corpus", or the model that made them: "aligner" or "recogniser"

    @property
    def classes(self) -> IntArray:
        """Each phone's index in ``PHONE_CLASSES``."""
        return np.array([CLASS_INDEX_BY_PHONE[phone] for phone in self.phones])

    @property
    def boundaries(self) -> FloatArray:
        """The times between consecutive phones, in seconds."""
        return self.starts[1:]
