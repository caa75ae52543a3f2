"""Cache keys from arguments."""

import hashlib
from collections.abc import Hashable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse

from kinfold.model import Cover, Detection, Partition

_dataclass_digests: WeakKeyDictionary[Any, str] = WeakKeyDictionary()


def compute_cache_key(value: Any) -> Hashable:
    """Return a key that is equal for equal content, where content is cheap to compare.

    Any other object, such as an earlier job's result, is keyed by `id`. The cache keeps a job's
    arguments alive, so an id is not reused while its entry exists.
    """
    match value:
        case None | bool() | int() | float() | str() | np.generic():
            return repr(value)
        case bytes():
            return hashlib.sha256(value).digest()
        case np.ndarray() if value.dtype != object:
            return value.shape, value.dtype.str, compute_cache_key(value.tobytes())
        case tuple() | list():
            return tuple(map(compute_cache_key, value))
        case Mapping():
            return tuple((name, compute_cache_key(item)) for name, item in value.items())
        case Partition():
            return compute_cache_key(value.labels)
        case Cover():
            return compute_cache_key((value.membership.indptr, value.membership.indices))
    if isinstance(digest := getattr(value, "digest", None), str):
        return digest
    if is_dataclass(value) and type(value).__eq__ is not object.__eq__:
        parts = [getattr(value, field.name) for field in fields(value)]
        return type(value).__qualname__, compute_cache_key(parts)
    return id(value)


def compute_content_digest(value: Any) -> str | None:
    """Return a digest that is the same in every process, or None if `value` has none."""
    try:
        return _hash_content(value)
    except TypeError:
        return None


def _hash_content(value: Any) -> str:
    has_identity = is_dataclass(value) and type(value).__eq__ is object.__eq__
    if has_identity and value in _dataclass_digests:
        return _dataclass_digests[value]
    digest = hashlib.sha256(repr(_describe_content(value)).encode()).hexdigest()
    if has_identity:
        _dataclass_digests[value] = digest
    return digest


def _describe_content(value: Any) -> Any:
    parts: Any
    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str() | bytes():
            return value
        case np.ndarray() if value.dtype.kind in "iu":  # a workspace may change the width
            return compute_cache_key(value.astype(np.int64, copy=False))
        case np.ndarray():
            return (
                _describe_content(value.tolist())
                if value.dtype == object
                else compute_cache_key(value)
            )
        case tuple() | list():
            parts = value
        case Mapping():
            parts = sorted(value.items(), key=lambda item: repr(item[0]))
        case pd.DataFrame():
            parts = [*value.columns, pd.util.hash_pandas_object(value).to_numpy()]
        case sparse.csr_array() | sparse.csc_array():
            parts = value.format, value.shape, value.indptr, value.indices, value.data
        case Detection():  # without its run time
            parts = value.network, value.method, value.parameters, value.grouping
        case _ if isinstance(digest := getattr(value, "digest", None), str):
            return digest
        case _ if is_dataclass(value):
            parts = [type(value).__name__, *(getattr(value, field.name) for field in fields(value))]
        case _:
            raise TypeError(f"{type(value).__name__} has no content digest.")
    return [_hash_content(part) for part in parts]
