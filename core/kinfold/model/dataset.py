"""The result of reading input files."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pandas as pd

from kinfold.display import format_html
from kinfold.errors import InputError
from kinfold.model.network import Network
from kinfold.model.temporal import TemporalNetwork


class Offer(NamedTuple):
    """One way to build a network from records: its label and its options for `read_dataset`."""

    label: str
    options: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Preview:
    """The first rows of the parsed edge table, and the role assigned to each column."""

    rows: pd.DataFrame
    roles: dict[str, str] = field(default_factory=dict)  # source, target, weight, time → column
    has_fixed_endpoints: bool = False  # the file format defines the source and target columns
    sheets: tuple[str, ...] = ()  # workbook sheet names, starting with the selected sheet
    has_records: bool = False  # the rows are records, such as publications, and not edges
    offers: tuple[Offer, ...] = ()  # most likely first
    # Suggested spelling variants, in the columns "label" and "replace by" of a thesaurus.
    variants: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class Dataset:
    """A named network and, if the input has a time column, its interactions.

    Attributes
    ----------
    name : str
        The display name, derived from the file or sample name.
    network : Network
        The static network, aggregated over all times.
    temporal : TemporalNetwork or None
        The timestamped interactions, or None if the input has no usable times.
    preview : Preview or None
        The first rows of the edge table and their column roles. For records, also the ways to
        build a network (`offers`) and the suggested spelling `variants`.
    time_error : InputError or None
        Why a time column produced no `temporal`. Only operations that require times raise it.

    Examples
    --------
    >>> import kinfold
    >>> dataset = kinfold.read_dataset("karate")
    >>> dataset.network.n_nodes, dataset.temporal is None
    (34, True)
    """

    name: str
    network: Network
    temporal: TemporalNetwork | None = None
    preview: Preview | None = None
    time_error: InputError | None = None

    _repr_html_ = format_html

    def replace_network(self, network: Network) -> Dataset:
        """Return a copy with `network`, which has the same nodes and edges."""
        temporal = self.temporal and replace(self.temporal, network=network)
        return replace(self, network=network, temporal=temporal)
