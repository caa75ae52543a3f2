"""The network of each snapshot on fixed positions, for playing an evolution through time."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from kinfold.evolution.communities import TemporalCommunities
from kinfold.evolution.result import Evolution
from kinfold.layouts.neutral import layout
from kinfold.model import BoolArray, Cover, FloatArray, IntArray, Network

_EXTERNAL_EDGE_WEIGHT = 0.1


@dataclass(frozen=True, eq=False)
class StableLayout:
    """The nodes that are active in any snapshot, with one position each."""

    nodes: IntArray  # indices in the full network, ascending
    positions: FloatArray
    degrees: IntArray  # distinct neighbors over all snapshots


@dataclass(frozen=True, eq=False)
class Frame:
    """One snapshot's edges and communities, on all nodes of a `StableLayout`."""

    network: Network
    is_active: BoolArray
    cover: Cover
    communities: IntArray  # the index in the evolution of each community of `cover`


def compute_stable_layout(communities: TemporalCommunities) -> StableLayout:
    """Lay out all snapshots at once. Edges inside a community attract more than others."""
    snapshots, arcs = communities.snapshots, communities.internal_arcs
    interactions, rows = snapshots.temporal.interactions, np.unique(snapshots.order)
    rows = rows[interactions.weights[rows] > 0]
    all_pairs = interactions.sources[rows], interactions.targets[rows]
    internal_pairs = (
        communities.members[arcs.compute_row_indices()],
        communities.members[arcs.indices],
    )
    nodes = np.union1d(*all_pairs)
    all_edges, internal_edges = (
        sparse.csr_array(
            (np.ones(len(pairs[0])), tuple(nodes.searchsorted(pairs))), (len(nodes), len(nodes))
        )
        for pairs in (all_pairs, internal_pairs)
    )
    springs = (_EXTERNAL_EDGE_WEIGHT * (all_edges + all_edges.T).sign() + internal_edges).tocoo()
    network = Network.from_edges(
        snapshots.ids[nodes].tolist(), springs.row, springs.col, springs.data
    )
    return StableLayout(nodes, layout(network), network.ties.degrees())


def build_frame(evolution: Evolution, stable_layout: StableLayout, index: int) -> Frame:
    """Return snapshot `index`. Every frame has the same nodes, and hence the same bounds."""
    communities, nodes = evolution.communities, stable_layout.nodes
    active_nodes, snapshot_network = evolution.snapshots.build_network(index)
    active_indices = nodes.searchsorted(active_nodes)
    sources, targets, weights = snapshot_network.edges
    network = Network.from_edges(
        evolution.snapshots.ids[nodes].tolist(),
        active_indices[sources],
        active_indices[targets],
        weights,
        directed=snapshot_network.directed,
    )
    first, stop = np.searchsorted(communities.snapshot, [index, index + 1])
    entries = slice(*communities.offsets[[first, stop]])
    rows = nodes.searchsorted(communities.members[entries])
    membership = sparse.csr_array(
        (np.ones(len(rows)), (rows, communities.entry_to_community[entries] - first)),
        (len(nodes), stop - first),
    )
    return Frame(network, np.isin(nodes, active_nodes), Cover(membership), np.arange(first, stop))
