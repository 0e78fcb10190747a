"""A trained network to an ONNX file with WeSpeaker's interface."""

import io
import warnings
from pathlib import Path

import onnx
import torch

from svlib.files import write_atomically
from svlib.models.encoder import ENCODER_FORMAT_VERSION, INPUT_NAME, OUTPUT_NAME
from svlib.training.network import BAND_COUNT


def export_network(network: torch.nn.Module, path: Path, metadata: dict[str, str]) -> None:
    """Move ``network`` to the CPU and write it to ``path``, with ``metadata`` and a version."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but the other one needs the onnxscript package.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network.cpu().eval(),
            (torch.zeros(1, 200, BAND_COUNT),),
            file,  # type: ignore[arg-type]
            input_names=[INPUT_NAME],
            output_names=[OUTPUT_NAME],
            dynamic_axes={INPUT_NAME: {0: "batch", 1: "frame_count"}, OUTPUT_NAME: {0: "batch"}},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    onnx.helper.set_model_props(model, {"svlib_format_version": ENCODER_FORMAT_VERSION, **metadata})
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(model.SerializeToString())
