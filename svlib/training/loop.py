"""The seeded, resumable training loop."""

import json
import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from svlib.corpora.corpus import Corpus
from svlib.corpora.identity import compute_speaker_marks
from svlib.errors import SvlibError, check_choice, check_range
from svlib.files import PathLike, check_output_path, write_atomically
from svlib.parallel import track_progress
from svlib.training.batches import TrainingBatches
from svlib.training.settings import TrainingSettings

try:
    import torch

    from svlib.training.export import export_network
    from svlib.training.network import AdditiveMarginLoss, SpeakerNetwork
    from svlib.training.optimiser import Muon
except ModuleNotFoundError as error:
    raise SvlibError(
        f"Training an encoder needs the {error.name} package. Install svlib with its train extra."
    ) from error

DEFAULT_SETTINGS = TrainingSettings()

_REUSE_INTERVAL = 0.02  # fraction of the steps between two uses of one batch


def train_encoder(
    corpora: Sequence[Corpus],
    output_path: PathLike,
    settings: TrainingSettings = DEFAULT_SETTINGS,
    *,
    room_directory: PathLike | None = None,
    noise_directory: PathLike | None = None,
    device: str = "cpu",
    worker_count: int = 0,
    checkpoint_interval: int = 200,
    on_checkpoint: Callable[[int, float], None] | None = None,
) -> None:
    """Train a speaker encoder and write it as an ONNX file.

    Progress is saved to ``output_path`` plus ``.checkpoint``, which is deleted at the end. After
    an interruption, the same call resumes from it. On one CPU with one thread count, the result
    equals that of an uninterrupted run.

    Parameters
    ----------
    corpora : training speech, which is held in memory at 115 MB an hour
    output_path : the ONNX file to write
    settings : the recipe
    room_directory, noise_directory : searched recursively for impulse responses and noise
    device : ``"cpu"`` or ``"cuda"``
    worker_count : processes that build batches, or 0 for this process; it affects only rounding
    checkpoint_interval : steps between checkpoints
    on_checkpoint : called with the number of completed steps and the mean loss since the last call
    """
    check_choice("device", device, ("cpu", "cuda") if torch.cuda.is_available() else ("cpu",))
    check_range("worker_count", worker_count, 0, 256, integer=True)
    check_range("checkpoint_interval", checkpoint_interval, 1, 10**8, integer=True)
    output_path = Path(output_path)
    check_output_path(output_path, (u.path for corpus in corpora for u in corpus.utterances))
    checkpoint_path = output_path.with_name(f"{output_path.name}.checkpoint")
    batches = TrainingBatches(corpora, settings, room_directory, noise_directory)
    recipe = {"settings": json.dumps(asdict(settings)), "data_hash": batches.data_hash}
    corpus_metadata = _describe_corpora(corpora)

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        network = SpeakerNetwork(settings.width, settings.dimension).to(device)
        criterion = AdditiveMarginLoss(settings.dimension, batches.class_count).to(device)
    muon = Muon([p for p in network.parameters() if p.ndim > 1], settings.weight_decay)
    other_parameters = [criterion.centres, *(p for p in network.parameters() if p.ndim == 1)]
    adam = torch.optim.AdamW(other_parameters, weight_decay=settings.weight_decay, fused=True)
    components: dict[str, Any] = {
        "network": network,
        "criterion": criterion,
        "muon": muon,
        "adam": adam,
    }
    first_step = _load_checkpoint(checkpoint_path, recipe, components)

    losses = []
    steps = range(first_step, settings.step_count)
    step_batches = _iterate_batches(batches, steps, device, worker_count)
    progress = track_progress(step_batches, "Training", len(steps))
    for step, (features, classes) in enumerate(progress, first_step):
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
            embeddings = network(features)
        loss = criterion(embeddings.float(), classes, settings.compute_margin(step))
        loss.backward()
        for optimiser in (muon, adam):
            optimiser.param_groups[0]["lr"] = settings.compute_learning_rate(step)
            optimiser.step()
            optimiser.zero_grad()
        losses.append(loss.detach())
        if (step + 1) % checkpoint_interval == 0:
            states = {name: component.state_dict() for name, component in components.items()}
            with write_atomically(checkpoint_path) as temporary_path:
                torch.save({"recipe": recipe, "step": step + 1, **states}, temporary_path)
            if on_checkpoint is not None:
                on_checkpoint(step + 1, torch.stack(losses).mean().item())
            losses.clear()

    export_network(network, output_path, {**recipe, **corpus_metadata})
    checkpoint_path.unlink(missing_ok=True)


def _describe_corpora(corpora: Sequence[Corpus]) -> dict[str, str]:
    """Return the sizes of ``corpora``, and the marks by which evaluation detects their speakers."""
    sizes = [
        {"name": c.name, "speaker_count": len(c.speakers), "utterance_count": len(c.utterances)}
        for c in corpora
    ]
    marks = compute_speaker_marks(utterance for c in corpora for utterance in c.utterances)
    return {"corpora": json.dumps(sizes), "speaker_marks": " ".join(sorted(marks))}


def _iterate_batches(
    batches: TrainingBatches, steps: range, device: str, worker_count: int
) -> Iterator[list[torch.Tensor]]:
    """Yield each step's features and classes on ``device``: a new batch or an earlier one."""
    reuse_count = batches.settings.reuse_count
    lag = round(_REUSE_INTERVAL * batches.settings.step_count / reuse_count)  # in batches
    # Early steps have no batch that far behind, so abs gives them one that lies ahead.
    indices = [abs(step // reuse_count - step % reuse_count * lag) for step in steps]
    remaining_uses = Counter(indices)  # its keys are in order of first use
    loader: Iterator[list[torch.Tensor]] = iter(
        torch.utils.data.DataLoader(
            batches,  # type: ignore[arg-type]
            batch_size=None,
            sampler=list(remaining_uses),
            num_workers=worker_count,
            worker_init_fn=_limit_worker_threads,
            pin_memory=device == "cuda",
            generator=torch.Generator(),  # leaves the global generator unchanged
        )
    )
    loaded = {}
    for index in indices:
        if index not in loaded:
            loaded[index] = [tensor.to(device, non_blocking=True) for tensor in next(loader)]
        remaining_uses[index] -= 1
        yield loaded[index] if remaining_uses[index] else loaded.pop(index)


def _load_checkpoint(path: Path, recipe: dict[str, str], components: dict[str, Any]) -> int:
    """Restore ``components`` if ``path`` exists, and return the number of completed steps."""
    if not path.exists():
        return 0
    remedy = "Delete it to start again, or choose another output path."
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        saved_recipe = checkpoint["recipe"]
    except (OSError, EOFError, KeyError, RuntimeError, pickle.UnpicklingError) as error:
        raise SvlibError(f"{path}: not a readable checkpoint. {remedy}") from error
    if saved_recipe != recipe:
        raise SvlibError(f"{path}: written with other settings or other data. {remedy}")
    for name, component in components.items():
        component.load_state_dict(checkpoint[name])
    return checkpoint["step"]


def _limit_worker_threads(_worker_index: int) -> None:
    threadpool_limits(1)
