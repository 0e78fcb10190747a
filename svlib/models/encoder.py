"""A neural speaker encoder in an ONNX file, run by ONNX Runtime."""

from pathlib import Path

import numpy as np

from svlib.arrays import FloatArray
from svlib.errors import SvlibError
from svlib.files import PathLike, hash_file

DEFAULT_ENCODER_PATH = Path(__file__).parents[1] / "data" / "background" / "xvector.onnx"
ENCODER_FORMAT_VERSION = "1"
INPUT_NAME, OUTPUT_NAME = "feats", "embs"

_MIN_FRAME_COUNT = 50  # a strided network needs several output frames for a standard deviation
_MAX_FRAME_COUNT = 2000  # bounds the memory of the network's activations
_DEFAULT_BAND_COUNT = 80
_REMEDY = "Give a file written by `svlib train --system xvector`, or a WeSpeaker .onnx model."


class Encoder:
    """Maps filterbank frames to a speaker embedding, on one thread. Instances can be pickled.

    Parameters
    ----------
    path : an ONNX model with WeSpeaker's interface: the input ``feats``, of shape
        (batch, frame_count, band_count), and the output ``embs``, of shape (batch, dimension)

    Attributes
    ----------
    band_count : the number of filterbank bands that the model expects
    dimension : the length of an embedding
    metadata : the model's metadata; ``svlib train`` records its corpora and settings there
    cache_key : the hash of the file

    Raises
    ------
    SvlibError
        If the file cannot be read or has another interface.
    """

    def __init__(self, path: PathLike = DEFAULT_ENCODER_PATH) -> None:
        import onnxruntime

        self.path = Path(path).absolute()
        self.cache_key = hash_file(self.path)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # recordings are processed in parallel
        options.log_severity_level = 4  # failures are reported as exceptions
        try:
            self._session = onnxruntime.InferenceSession(
                self.path, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # ONNX Runtime's exceptions have no narrower base class
            raise self._build_error(f"not a loadable ONNX model ({error})") from error

        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        version = self.metadata.get("svlib_format_version", ENCODER_FORMAT_VERSION)
        if version != ENCODER_FORMAT_VERSION:
            raise self._build_error(f"format version {version}, expected {ENCODER_FORMAT_VERSION}")
        inputs = {node.name: node.shape for node in self._session.get_inputs()}
        outputs = [node.name for node in self._session.get_outputs()]
        if list(inputs) != [INPUT_NAME] or OUTPUT_NAME not in outputs:
            raise self._build_error(
                f"expected input {INPUT_NAME!r} and output {OUTPUT_NAME!r}, "
                f"got {list(inputs)} and {outputs}"
            )
        shape = inputs[INPUT_NAME]
        if len(shape) != 3 or isinstance(shape[1], int):
            raise self._build_error(
                f"expected input shape (batch, any frame count, band count), got {shape}"
            )
        self.band_count: int = shape[2] if isinstance(shape[2], int) else _DEFAULT_BAND_COUNT
        probe = np.random.default_rng(0).normal(size=(_MIN_FRAME_COUNT, self.band_count))
        self.dimension = len(self._embed_chunk(probe))

    def __reduce__(self) -> tuple[type["Encoder"], tuple[Path]]:
        return type(self), (self.path,)

    def extract_embedding(self, features: FloatArray) -> FloatArray:
        """Embed one recording.

        Input longer than 20 s is cut into equal chunks, whose embeddings are averaged. Each
        chunk's mean is removed. Input shorter than 0.5 s is repeated.

        Parameters
        ----------
        features : the speech frames of ``compute_filterbank``, shape (frame_count, band_count)

        Returns
        -------
        The embedding, shape (dimension,), without length normalisation.
        """
        if features.shape[1:] != (self.band_count,) or not len(features):
            raise SvlibError(
                f"features must have shape (frame_count >= 1, {self.band_count}), "
                f"got {features.shape}."
            )
        if not np.isfinite(features).all():
            raise SvlibError("features must be finite, got NaN or infinity.")
        if len(features) < _MIN_FRAME_COUNT:
            features = np.resize(features, (_MIN_FRAME_COUNT, self.band_count))
        chunks = np.array_split(features, -(-len(features) // _MAX_FRAME_COUNT))
        return np.mean([self._embed_chunk(chunk) for chunk in chunks], axis=0)

    def _embed_chunk(self, features: FloatArray) -> FloatArray:
        batch = (features - features.mean(axis=0))[np.newaxis].astype(np.float32, copy=False)
        try:
            (embeddings,) = self._session.run([OUTPUT_NAME], {INPUT_NAME: batch})
        except Exception as error:
            raise self._build_error(f"failed on input of shape {batch.shape} ({error})") from error
        if embeddings.ndim != 2 or len(embeddings) != 1:
            raise self._build_error(f"expected output shape (1, dimension), got {embeddings.shape}")
        if not np.isfinite(embeddings).all():
            raise self._build_error("the output contains NaN or infinity")
        return embeddings[0]

    def _build_error(self, cause: str) -> SvlibError:
        return SvlibError(f"{self.path}: {cause}. {_REMEDY}")
