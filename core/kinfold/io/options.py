"""Options for reading a network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from kinfold.errors import InputError
from kinfold.io.files import Source, get_source_name
from kinfold.io.tabular.tables import TableOptions
from kinfold.messages import format_quoted, format_quoted_list
from kinfold.suggestions import suggest_names

NO_COLUMN = "none"  # value of `weight` or `time` that disables the column
SHAPES = ("edges", "matrix", "neighbours")
NEGATIVE_WEIGHT_CHOICES = {
    "Keep the signs": "signed",
    "Drop those edges": "drop",
    "Use absolute values": "absolute",
    "Ignore weights": "ignore",
}
MISSING_WEIGHT_CHOICES = {"Drop those edges": "drop", "Count each as 1": "one"}
PROJECTION_SIDES = ("source", "target")
WEIGHTING_CHOICES = {
    "Count": "count",
    "Fractional counting": "fractional",
    "Jaccard": "jaccard",
    "Cosine": "cosine",
    "Association strength": "association",
}
ANALYSIS_CHOICES = {
    "Co-authorship": "co-authorship",
    "Keyword co-occurrence": "keywords",
    "Co-citation": "co-citation",
    "Bibliographic coupling": "coupling",
}
DEFAULT_MAX_MEMBERS = 1_000
# These apply only to a network that is built from records.
LINKING_OPTIONS = ("weighting", "min_occurrences", "max_members", "merge_variants", "thesaurus")
FILE_OPTIONS = ("attributes", "thesaurus")  # options whose values are sources

Column = str | int


@dataclass(frozen=True, kw_only=True)
class ReadOptions(TableOptions):
    """Options of `read_dataset`. A column is specified by its name or its 1-based number."""

    directed: bool | None = None
    source: Column | None = None
    target: Column | None = None
    weight: Column | None = None
    time: Column | None = None
    end_time: Column | None = None
    time_zone: str | None = None  # an IANA name or a UTC offset, for ambiguous abbreviations
    shape: str | None = None  # one of SHAPES
    negative: str | None = None  # a value of NEGATIVE_WEIGHT_CHOICES
    missing_weight: str | None = None  # a value of MISSING_WEIGHT_CHOICES
    day_first: bool | None = None
    two_mode: bool | None = None
    project: str | None = None  # one of PROJECTION_SIDES; implies `two_mode`
    co_occurrence: Column | Sequence[Column] | None = None
    list_separator: str | None = None
    analysis: str | None = None  # a value of ANALYSIS_CHOICES
    weighting: str | None = None  # a value of WEIGHTING_CHOICES
    min_occurrences: int = 0
    max_members: int = DEFAULT_MAX_MEMBERS
    merge_variants: bool = False
    thesaurus: Source | None = None
    attributes: Source | Sequence[Source] | None = None  # tables of node attributes or communities
    min_weight: float = 0
    min_degree: int = 0
    largest_component: bool = False

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> ReadOptions:
        """Validate keyword options. None and "" select the default."""
        valid_names = [field.name for field in fields(cls)]
        if unknown_names := [name for name in keywords if name not in valid_names]:
            raise InputError(
                f"Unknown read option {format_quoted(unknown_names[0])}."
                f"{suggest_names(unknown_names[0], valid_names)} "
                f"Valid options: {format_quoted_list(valid_names, 20)}."
            )
        keywords = _drop_unset_options(keywords)
        boolean_options = (
            "directed",
            "header",
            "day_first",
            "two_mode",
            "merge_variants",
            "largest_component",
        )
        allowed_values: dict[str, tuple[Any, ...]] = {
            "shape": SHAPES,
            "negative": tuple(NEGATIVE_WEIGHT_CHOICES.values()),
            "missing_weight": tuple(MISSING_WEIGHT_CHOICES.values()),
            "project": PROJECTION_SIDES,
            "analysis": tuple(ANALYSIS_CHOICES.values()),
            "weighting": tuple(WEIGHTING_CHOICES.values()),
            "decimal": ("point", "comma"),
            **dict.fromkeys(boolean_options, (True, False)),
        }
        for name, value in keywords.items():
            if name in allowed_values and value not in allowed_values[name]:
                raise InputError(
                    f"{name} must be one of {format_quoted_list(allowed_values[name])}, "
                    f"got {format_quoted(value)}."
                )
            is_threshold = name.startswith(("min_", "max_"))
            if is_threshold and not (isinstance(value, Real) and float(value) >= 0):
                raise InputError(
                    f"{name} must be a non-negative number, got {format_quoted(value)}."
                )
        if "project" in keywords and not keywords.setdefault("two_mode", True):
            raise InputError("project requires a two-mode table, got two_mode=False.")
        return cls(**keywords)


def to_list(value: object) -> list[Any]:
    """Return the values of an option that accepts one value or a sequence."""
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return list(value)
    return [] if value is None else [value]


def replace_sources_with_names(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that are set, as JSON values: each file is replaced with its name."""
    set_options = _drop_unset_options(options)
    for option in set_options.keys() & FILE_OPTIONS:
        names = [get_source_name(source) for source in to_list(set_options[option])]
        set_options[option] = names if len(names) > 1 else names[0]
    return set_options


def _drop_unset_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, "", [], ())}
