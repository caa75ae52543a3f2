"""Validation of the JSON values that describe filters and edits."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from kinfold.errors import InputError
from kinfold.messages import format_quoted

type JsonValues = Sequence[Mapping[str, Any]]
NodeId = Annotated[str, BeforeValidator(lambda node: str(node) if type(node) is tuple else node)]
NodeIds = Annotated[list[NodeId], Field(min_length=1)]


class JsonModel(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )


def parse_values[Model](adapter: TypeAdapter[Model], values: JsonValues, noun: str) -> list[Model]:
    """Validate each of `values`; an error cites `noun` and the value's 1-based number."""
    if not isinstance(values, list | tuple):
        raise InputError(f"{noun}s must be a list of dicts, got {type(values).__name__}.")
    models = []
    for number, value in enumerate(values, start=1):
        try:
            models.append(adapter.validate_python(_to_builtin(value)))
        except ValidationError as error:
            details = error.errors()[0]
            field_name = "".join(f"{name}: " for name in details["loc"][1:2])
            raise InputError(
                f"Invalid {noun} {number}: {field_name}{details['msg']}, "
                f"got {format_quoted(details['input'])}."
            ) from error
    return models


def _to_builtin(value: Any) -> Any:
    """Convert the NumPy and pandas values of fields, such as node ids taken from a table."""
    if isinstance(value, Mapping):
        return {key: _to_builtin(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = map(_to_builtin, value)
        return tuple(items) if isinstance(value, tuple) else list(items)
    return value.tolist() if hasattr(value, "tolist") else value
