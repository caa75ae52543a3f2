"""The schema of a workspace's JSON manifest. Field names are the keys of the file format."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from kinfold.model.detection import Structure


def _check_identifier(name: str) -> str:
    """The report writes keyword names as Python code, where they cannot be quoted."""
    if not name.isidentifier():
        raise ValueError("a parameter name is not an identifier")
    return name


Identifier = Annotated[str, AfterValidator(_check_identifier)]
Scalar = str | bool | int | float | None
Keywords = dict[Identifier, Scalar | list[Scalar]]
ColumnType = Literal[
    "text", "number", "integer", "optional integer", "boolean", "optional boolean", "json"
]
ColumnTypes = dict[str, ColumnType]
CheckName = Literal["significance", "confidence", "sweep", "compare", "leaderboard"]


class Entry(BaseModel):
    """Values are never coerced, and unknown keys are ignored."""

    model_config = ConfigDict(strict=True, frozen=True)


class TimesEntry(Entry):
    clock: Literal["date", "number", "label"]
    labels: tuple[str, ...]
    end_times: bool = False


class OriginEntry(Entry):
    files: tuple[str, ...]
    options: Keywords


class HierarchyEntry(Entry):
    scale: str | None
    min_communities: int = Field(alias="fewest")
    max_communities: int = Field(alias="most")


class DetectionEntry(Entry):
    method: str
    parameters: Keywords
    overlapping: bool
    modularity: float | None
    seconds: float = Field(ge=0, allow_inf_nan=False)
    converged: bool
    notes: tuple[str, ...]
    tables: dict[str, ColumnTypes]
    hierarchy: HierarchyEntry | None = None
    structure: Structure | None = None


class EvolutionEntry(Entry):
    method: str
    parameters: Keywords
    settings: Keywords
    window: str
    notes: tuple[str, ...]
    unconverged_count: int = Field(alias="unsettled")
    lineage_names: dict[int, str] = Field(default_factory=dict)


class CheckEntry(Entry):
    summary: str = Field(alias="finding")
    table: ColumnTypes
    methods: tuple[str, ...]
    keywords: Keywords


class InterventionEntry(Entry):
    """The keywords of `intervene`. All but these two are scalars."""

    model_config = ConfigDict(extra="allow")
    forbid: list[str] = Field(default_factory=list)
    costs: Keywords | None = None


class DataEntry(Entry):
    kind: Literal["network", "series"]
    name: str
    directed: bool
    import_log: tuple[str, ...] = Field(alias="receipt")
    attributes: ColumnTypes
    times: TimesEntry | None = None
    time_error: str | None = Field(None, alias="time_problem")
    edge_attributes: ColumnTypes = Field(default_factory=dict)
    modes: bool = False
    signed: bool = False


class FileEntry(Entry):
    name: str
    index: int


class SourcesEntry(Entry):
    files: tuple[FileEntry | str, ...]
    options: dict[Identifier, Scalar | FileEntry | list[Scalar | FileEntry]]
    unfiltered: DataEntry | None
    generator: Keywords | None


class StudyEntry(DataEntry):
    release: str
    origin: OriginEntry | None
    positions: bool
    detections: dict[str, DetectionEntry]
    cut: int | None
    evolution: EvolutionEntry | None
    clustering: dict[str, Any] | None
    clusters_shown: int | None
    intervention: InterventionEntry | None
    checks: dict[CheckName, CheckEntry] = Field(default_factory=dict, alias="trials")
    sources: SourcesEntry | None = None
    parent: StudyEntry | None = None
    # The functions that take these validate their content.
    applied_filters: list[dict[str, Any]] = Field(default_factory=list)
    filters: list[dict[str, Any]] = Field(default_factory=list)
    edits: list[dict[str, Any]] = Field(default_factory=list)
    style: dict[str, Any] = Field(default_factory=dict)


class ManifestHeader(Entry):
    """Read first, since a newer format may not match the rest of this schema."""

    version: int = Field(ge=1)


class Manifest(ManifestHeader):
    settings: dict[str, Any]
    studies: dict[str, StudyEntry] = Field(min_length=1)
    checksums: dict[str, Annotated[str, Field(pattern="^[0-9a-f]{64}$")]] = {}
