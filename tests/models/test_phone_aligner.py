import numpy as np

from svlib.models import fit_phone_aligner


def test_align_phones_finds_known_boundaries():
    rng, training_phones = np.random.default_rng(1), np.arange(300) % 3
    training_frames = 5.0 * training_phones[:, None, None] + rng.normal(size=(300, 3, 2))
    training_spans = np.column_stack([np.zeros(300, int), rng.integers(5, 30, 300)])
    aligner = fit_phone_aligner(training_frames, training_spans, training_phones, 4)
    phones, lengths = np.array([2, 0, 1, 0]), [10, 25, 5, 20]
    frames = 5.0 * phones.repeat(lengths)[:, None] + rng.normal(size=(60, 2))
    starts, ends = np.triu_indices(13, 1)
    spans = aligner.align_phones(frames, 5 * np.column_stack([starts, ends]), starts, ends, phones)
    assert spans.tolist() == [[0, 10], [10, 35], [35, 40], [40, 60]]
