"""The schema of filters."""

from typing import Annotated, Literal, Self

from pydantic import Field, TypeAdapter, model_validator

from kinfold.json_values import JsonModel, NodeId, NodeIds


class ColumnFilter(JsonModel):
    """Keep the rows of the node or edge table that satisfy all given conditions."""

    type: Literal["node", "edge"]
    column: str
    min: float | None = None
    max: float | None = None
    values: list[bool | int | float | str | None] | None = None
    invert: bool = False

    @model_validator(mode="after")
    def check_range(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min={self.min:g} exceeds max={self.max:g}")
        return self


class CoreFilter(JsonModel):
    type: Literal["k_core"]
    k: Annotated[int, Field(ge=0)]


class ComponentFilter(JsonModel):
    """Keep the components that contain `nodes`, or else the `count` largest."""

    type: Literal["component"]
    count: Annotated[int, Field(ge=1)] = 1
    nodes: NodeIds | None = None


class EgoFilter(JsonModel):
    type: Literal["ego"]
    nodes: NodeIds
    radius: Annotated[int, Field(ge=0, le=2**31)] = 1
    direction: Literal["both", "out", "in"] = "both"


class BackboneFilter(JsonModel):
    type: Literal["backbone"]
    alpha: Annotated[float, Field(gt=0, le=1)] = 0.05


class TimeFilter(JsonModel):
    type: Literal["time"]
    start: str | None = None
    end: str | None = None


class DeleteFilter(JsonModel):
    type: Literal["delete"]
    nodes: NodeIds


class MergeFilter(JsonModel):
    """Merge `nodes` into the first of them."""

    type: Literal["merge"]
    nodes: Annotated[list[NodeId], Field(min_length=2)]


Filter = (
    ColumnFilter
    | CoreFilter
    | ComponentFilter
    | EgoFilter
    | BackboneFilter
    | TimeFilter
    | DeleteFilter
    | MergeFilter
)
FILTER_ADAPTER: TypeAdapter[Filter] = TypeAdapter(Annotated[Filter, Field(discriminator="type")])
