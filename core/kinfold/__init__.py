"""Find, compare and follow communities in networks."""

from types import FunctionType as _FunctionType

import lazy_loader

# The names in __init__.pyi load on first use, so `kinfold --help` imports neither Numba nor pandas.
_load_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    from kinfold.progress_bars import add_progress_bar
    from kinfold.suggestions import suggest_names

    if name not in __all__:
        suggestion = suggest_names(name, __all__)
        raise AttributeError(f"module 'kinfold' has no attribute '{name}'.{suggestion}")
    value = _load_name(name)
    if isinstance(value, _FunctionType):
        # Only the top-level names show a bar: the dashboard and the library import the originals.
        value = add_progress_bar(value)
        value.__module__ = __name__  # so that pickle finds the wrapper
    globals()[name] = value
    return value
