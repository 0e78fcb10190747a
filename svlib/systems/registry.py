"""Systems by name: the built-in ones, plug-ins, and saved models."""

import inspect
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from svlib.errors import SvlibError
from svlib.files import PathLike

if TYPE_CHECKING:
    from svlib.systems.base import AnySystem

SYSTEMS = {
    "segment": "svlib.systems.segment:Segment",
    "pfs": "svlib.systems.pfs:ParameterizedSystem",
    "gmm": "svlib.systems.gmm:GmmSystem",
    "hmm": "svlib.systems.hmm:HmmSystem",
    "network": "svlib.systems.network:ExpertNetworkSystem",
    "improved": "svlib.systems.improved:ImprovedSegment",
    "ubm": "svlib.systems.ubm:UbmSystem",
    "ivector": "svlib.systems.ivector:IVectorSystem",
    "xvector": "svlib.systems.xvector:XVectorSystem",
    "fusion": "svlib.systems.fusion:FusionSystem",
}


def make_system(name: str, *, model: PathLike | None = None, **settings: Any) -> "AnySystem":
    """Create a system.

    Parameters
    ----------
    name : a built-in system, a plug-in as ``package.module:Class``, or an encoder's ``.onnx`` file
    model : a file that ``svlib train`` wrote for this system, to use instead of the shipped one
    settings : values for the system's fields

    Examples
    --------
    >>> make_system("segment", boundaries="labels").boundaries
    'labels'
    """
    from svlib.systems.background import BackgroundSystem

    if not isinstance(name, str):
        raise SvlibError(f"system must be a System or the name of one, got {name!r}.")
    if name.lower().endswith(".onnx") and model is None:
        name, model = "xvector", name
    if name == "xvector" and str(model).lower().endswith(".onnx") and not settings:
        from svlib.systems.xvector import load_onnx_system

        return load_onnx_system(Path(str(model)).expanduser())
    system_class = _import_system_class(SYSTEMS.get(name, name))
    signature = inspect.signature(system_class)
    try:
        signature.bind(**settings)
    except TypeError as error:
        names = ", ".join(key for key in signature.parameters if key != "custom_background")
        raise SvlibError(f"The system {name} {error}. Its settings: {names or 'none'}.") from error
    if model is None:
        return system_class(**settings)
    if not issubclass(system_class, BackgroundSystem):
        raise SvlibError(f"The system {name} has no background, so it cannot use model={model}.")
    return system_class.load_model(Path(model).expanduser(), **settings)


def read_model_system(path: Path) -> str:
    """Return the name of the system that the model file at ``path`` belongs to."""
    from svlib.systems.model_files import read_background

    return "xvector" if path.suffix.lower() == ".onnx" else read_background(path).system


def _import_system_class(reference: str) -> type["AnySystem"]:
    from svlib.systems.base import System

    module_name, _, class_name = reference.partition(":")
    if not (module_name and class_name):
        raise SvlibError(
            f"system must be one of {', '.join(SYSTEMS)}, a plug-in as package.module:Class, "
            f"or a FILE.onnx, got {reference!r}."
        )
    try:
        module = import_module(module_name)
    except Exception as error:  # importing runs the plug-in's own code
        cause = f"{type(error).__name__}: {error}"
        raise SvlibError(f"Cannot import the module {module_name} ({cause}).") from error
    system_class = getattr(module, class_name, None)
    if not isinstance(system_class, type):
        raise SvlibError(f"The module {module_name} has no class {class_name}.")
    missing = [
        f"a method {method}"
        for method in sorted(System.__abstractmethods__)
        if getattr(system_class, method, None) in (None, getattr(System, method))
    ]
    if not issubclass(system_class, System):
        missing.append("the base class svlib.systems.System")
    if missing:
        raise SvlibError(f"{reference} lacks {' and '.join(missing)}.")
    return system_class
