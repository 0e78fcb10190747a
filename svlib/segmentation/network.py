"""The network of segments that join landmarks, and each segment's features (chapter 3)."""

from dataclasses import dataclass

import numpy as np

from svlib.arrays import FloatArray, IntArray
from svlib.features.frames import THESIS_FRAME_RATE
from svlib.segmentation.landmarks import Landmarks

MAX_REACH = 4  # a segment ends at most this many landmarks after it starts
MAX_CROSSINGS = 2  # and passes over at most this many primary ones
_EXTENDED_REACH = 14  # slow speech puts many landmarks inside one phone


@dataclass(frozen=True)
class SegmentNetwork:
    """A lattice in which segment ``i`` runs from node ``starts[i]`` to the later ``ends[i]``."""

    nodes: IntArray  # the frame of each node
    starts: IntArray  # (segment_count,)
    ends: IntArray

    @property
    def spans(self) -> IntArray:
        """Each segment's first frame, and the frame after its last: shape (segment_count, 2)."""
        return np.column_stack([self.nodes[self.starts], self.nodes[self.ends]])

    def has_path(self, segment_count: int) -> bool:
        """Return whether a path from the first node to the last has exactly this many segments."""
        # Bit k of a node's mask is set if the node is k segments from the first.
        length_masks = [1] + [0] * (len(self.nodes) - 1)
        for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True):
            length_masks[end] |= length_masks[start] << 1
        return bool(length_masks[-1] >> segment_count & 1)


def connect_landmarks(
    landmarks: Landmarks, *, max_reach: int = MAX_REACH, max_crossings: int = MAX_CROSSINGS
) -> SegmentNetwork:
    """Join each landmark to the next few, and each primary landmark to the next primary one."""
    starts, ends = _list_forward_arcs(len(landmarks.frames), max_reach)
    primary_counts = np.cumsum(landmarks.is_primary)
    is_allowed = primary_counts[ends - 1] - primary_counts[starts] <= max_crossings
    primary_nodes = np.flatnonzero(landmarks.is_primary)
    arcs = [(starts[is_allowed], ends[is_allowed]), (primary_nodes[:-1], primary_nodes[1:])]
    return _merge_arcs(landmarks.frames, arcs)


def build_network(landmarks: Landmarks, phone_count: int) -> SegmentNetwork:
    """Connect the landmarks, and grow the network until it has a path of ``phone_count`` segments.

    The repair uses no speaker model, so every speaker is scored on the same paths.
    """
    frames, is_primary = landmarks.frames, landmarks.is_primary
    while len(frames) <= phone_count:  # too few landmarks: halve the longest gap
        gap = np.diff(frames).argmax()
        frames = np.insert(frames, gap + 1, (frames[gap] + frames[gap + 1]) // 2)
        is_primary = np.insert(is_primary, gap + 1, False)
    landmarks, reach = Landmarks(frames, is_primary), MAX_REACH
    network = connect_landmarks(landmarks)
    while not network.has_path(phone_count):  # too many: allow longer segments
        reach += 1 + reach // 4
        network = connect_landmarks(landmarks, max_reach=reach, max_crossings=reach)
    return network


def extend_network(network: SegmentNetwork) -> SegmentNetwork:
    """Add longer segments, and one from the first node to each node and from each to the last."""
    last_node = len(network.nodes) - 1
    earlier_nodes = np.arange(last_node)
    arcs = [
        (network.starts, network.ends),
        _list_forward_arcs(len(network.nodes), _EXTENDED_REACH),
        (np.zeros_like(earlier_nodes), earlier_nodes + 1),
        (earlier_nodes, np.full_like(earlier_nodes, last_node)),
    ]
    return _merge_arcs(network.nodes, arcs)


def compute_segment_means(features: FloatArray, spans: IntArray) -> FloatArray:
    """Average frames over each span. An empty span takes the frame at its start.

    Parameters
    ----------
    features : shape (frame_count, dimension)
    spans : first frame and one past the last, of shape (segment_count, 2)
    """
    starts = np.minimum(spans[:, 0], len(features) - 1)
    stops = np.clip(spans[:, 1], starts + 1, len(features))
    sums = np.zeros((len(features) + 1, features.shape[1]))
    np.cumsum(features, axis=0, dtype=float, out=sums[1:])
    return (sums[stops] - sums[starts]) / (stops - starts)[:, np.newaxis]


def compute_segment_features(features: FloatArray, spans: IntArray) -> FloatArray:
    """Return each span's mean frame and log duration in seconds: (segment_count, dimension + 1)."""
    durations = np.maximum(spans[:, 1] - spans[:, 0], 1) / THESIS_FRAME_RATE
    return np.column_stack([compute_segment_means(features, spans), np.log(durations)])


def _list_forward_arcs(node_count: int, reach: int) -> tuple[IntArray, IntArray]:
    starts = np.repeat(np.arange(node_count), reach)
    ends = starts + np.tile(np.arange(1, reach + 1), node_count)
    return starts[ends < node_count], ends[ends < node_count]


def _merge_arcs(nodes: IntArray, arcs: list[tuple[IntArray, IntArray]]) -> SegmentNetwork:
    """Return the network of the distinct (starts, ends), ordered by start and then by end."""
    codes = np.unique(np.concatenate([starts * len(nodes) + ends for starts, ends in arcs]))
    return SegmentNetwork(nodes, *np.divmod(codes, len(nodes)))
