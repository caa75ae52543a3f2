"""A null model that preserves degrees, reciprocity and approximate strengths."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from kinfold.datasets.generators.edge_swaps import swap_edges
from kinfold.model import Adjacency, BoolArray, FloatArray, IntArray, Network

SWAPS_PER_EDGE = 3


@dataclass(frozen=True, eq=False)
class NullModel:
    """An edge list for rewiring, classified by reciprocity and weight bin.

    Rewiring preserves each node's degree per class, hence its degrees, its reciprocal edges and
    approximately its strength. Splitting reciprocal edges or redistributing large weights would
    change modularity by itself.
    """

    network: Network
    endpoints: IntArray  # edges × 2; a non-reciprocal edge is stored as (source, target)
    weights: FloatArray  # edges × 2: forward and reverse weight
    edge_classes: IntArray
    is_directed_class: BoolArray  # per class: whether its edges are non-reciprocal

    @classmethod
    def from_network(cls, network: Network) -> NullModel:
        upper_triangle = sparse.triu(network.ties.matrix(), format="coo")
        endpoints = np.column_stack(upper_triangle.coords)
        weights = np.column_stack([upper_triangle.data, upper_triangle.data])
        if network.directed:
            arcs = network.arcs.matrix()
            weights = np.column_stack(
                [
                    arcs[upper_triangle.row, upper_triangle.col],
                    arcs[upper_triangle.col, upper_triangle.row],
                ]
            )
            is_reversed = weights[:, 0] == 0
            endpoints[is_reversed], weights[is_reversed] = (
                endpoints[is_reversed, ::-1],
                weights[is_reversed, ::-1],
            )
        # Each bin spans a factor of 2. The 1e-9 offset absorbs rounding error at bin boundaries.
        weight_bins = np.floor(
            np.log2(upper_triangle.data / upper_triangle.data.min()) + 1e-9
        ).astype(np.int64)
        class_codes, edge_classes = np.unique(
            2 * weight_bins + (weights[:, 1] == 0), return_inverse=True
        )
        order = np.argsort(edge_classes, stable=True)
        return cls(
            network, endpoints[order], weights[order], edge_classes[order], class_codes % 2 == 1
        )

    def rewire_edges(
        self, rng: np.random.Generator, swaps_per_edge: int = SWAPS_PER_EDGE
    ) -> NullModel:
        endpoints = swap_edges(
            self.endpoints, self.edge_classes, self.is_directed_class, swaps_per_edge, rng
        )
        return replace(self, endpoints=endpoints)

    def to_network(self) -> Network:
        """Build the network with these edges and the original self-loops."""
        coordinates = (self.endpoints.ravel(), self.endpoints[:, ::-1].ravel())
        node_count = self.network.n_nodes
        arcs = sparse.csr_array((self.weights.ravel(), coordinates), shape=(node_count, node_count))
        # Sparse addition also drops the explicit zero reverse weights of non-reciprocal edges.
        arcs += sparse.diags_array(self.network.loop_weights)
        return replace(self.network, arcs=Adjacency.from_matrix(arcs))
