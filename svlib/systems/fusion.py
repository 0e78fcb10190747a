"""The neural encoder and the supervectors, fused into one log-likelihood ratio (chapter 16)."""

from collections.abc import Sequence
from dataclasses import dataclass

from svlib.corpora.corpus import Utterance
from svlib.models.storage import NamedArrays
from svlib.systems.subsystems import Subsystem
from svlib.systems.supervector import learn_supervector_subsystems, load_supervector_subsystems
from svlib.systems.xvector import XVectorSystem


@dataclass(frozen=True, kw_only=True, repr=False)
class FusionSystem(XVectorSystem):
    """Open-set and text-independent: a score depends on one speaker and one test alone.

    The encoder sees mean-normalised features, so it is insensitive to the channel. Most
    supervectors keep the average spectrum and F0, which that normalisation removes.
    """

    name = "fusion"

    def learn_subsystems(self, utterances: Sequence[Utterance]) -> NamedArrays:
        """Fit the encoder's cohort and the supervectors on the same speakers."""
        return {**super().learn_subsystems(utterances), **learn_supervector_subsystems(utterances)}

    def load_subsystems(self, arrays: NamedArrays) -> dict[str, Subsystem]:
        """Return the encoder, then the supervector subsystems."""
        return super().load_subsystems(arrays) | load_supervector_subsystems(arrays)
