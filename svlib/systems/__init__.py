"""Front ends and models behind one interface. A system is one file and one line in this table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from svlib.errors import SvlibError

if TYPE_CHECKING:
    from svlib.systems.base import System

SYSTEMS = {  # name: the class, in the module of that name
    "segment": "Segment",
    "ubm": "Ubm",
    "fusion": "Fusion",
    "improved": "Improved",
    "gmm": "GaussianMixtures",
    "hmm": "PhoneModels",
    "network": "Network",
    "pfs": "Parameterized",
}


def make_system(name: str, **settings: Any) -> "System":
    """The system called ``name``, with any of its settings changed.

    Examples
    --------
    >>> make_system("segment", boundaries="labels").boundaries
    'labels'
    """
    if name not in SYSTEMS:
        raise SvlibError(f"No system is called {name!r}. Choose from: {', '.join(SYSTEMS)}.")
    kind = getattr(import_module(f"svlib.systems.{name}"), SYSTEMS[name])
    if unknown := settings.keys() - kind.__dataclass_fields__.keys():
        raise SvlibError(f"The system {name} has no setting {min(unknown)}. Leave it out.")
    return kind(**settings)
