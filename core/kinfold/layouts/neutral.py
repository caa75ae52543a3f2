"""The default layout, which is independent of detected communities."""

import numpy as np
from scipy.sparse import csgraph

from kinfold.graph.modes import count_neighbors
from kinfold.layouts import spacing
from kinfold.layouts.attraction import compute_springs
from kinfold.layouts.forces import run_force_layout
from kinfold.layouts.packing import pack_components
from kinfold.layouts.segments import Points, as_columns
from kinfold.layouts.sizes import node_radii
from kinfold.model.arrays import Adjacency, FloatArray
from kinfold.model.network import Network, NetworkLike, as_network

GRAVITY = 0.15
FILL, MINOR_COMPONENT_FILL = 0.18, 0.6


def layout(network: NetworkLike) -> FloatArray:
    """Compute force-directed node positions.

    Uses multilevel Barnes–Hut ForceAtlas2 (Jacomy et al. 2014), in O(edges + n log n). The result
    is deterministic, and nodes drawn with the `node_radii` of their degrees do not overlap.

    Parameters
    ----------
    network : network-like
        The network. Edge direction and self-loops are ignored, and only positive edges attract.

    Returns
    -------
    ndarray of shape (n_nodes, 2)
        The x and y coordinates, in the order of `network.nodes`.

    Raises
    ------
    InputError
        If `network` is neither a Network nor a valid NetworkX graph.

    Examples
    --------
    >>> import kinfold
    >>> kinfold.layout(kinfold.read_network("karate")).shape
    (34, 2)
    """
    network = as_network(network)
    adjacency = network.ties
    if len(adjacency.indptr) == 1:
        return np.empty((0, 2))
    return as_columns(
        arrange_disks(compute_springs(adjacency), compute_padded_radii(network), GRAVITY, FILL)
    )


def compute_padded_radii(network: Network) -> FloatArray:
    """Return node radii plus a margin, which is larger in small networks to keep edges visible."""
    degrees = count_neighbors(network)
    return node_radii(degrees) + np.clip(45 / np.sqrt(len(degrees)), 1.5, 10)


def arrange_disks(springs: Adjacency, radii: FloatArray, gravity: float, fill: float) -> Points:
    """Position disks so that they cover about the fraction `fill` of the largest component."""
    segment_ids = csgraph.connected_components(springs.matrix(), connection="strong")[1]
    areas, sizes = np.bincount(segment_ids, radii**2), np.bincount(segment_ids)
    edge_counts = np.bincount(segment_ids, springs.degrees()) / 2
    relative_areas = np.minimum(areas / areas.max(), 5 * areas / areas.sum())
    # Stretching would distort the recognizable shapes of trees, rings and cliques.
    is_multicyclic = edge_counts > sizes
    is_clique = (2 * edge_counts == sizes * (sizes - 1)) & np.all(
        springs.weights == springs.weights[:1]
    )
    is_stretchable = (relative_areas == 1) & is_multicyclic & ~is_clique
    # Minor components get a higher fill, which leaves more area for the largest one.
    fill_fractions = fill + max(0, MINOR_COMPONENT_FILL - fill) * (1 - relative_areas) ** 4

    points = spacing.compress_outliers(run_force_layout(springs, segment_ids, gravity), segment_ids)
    points = spacing.align_horizontally(points, segment_ids, is_stretchable)
    points = spacing.scale_to_fill(
        points, radii, segment_ids, fill_fractions * np.where(is_multicyclic, 1, 0.6)
    )
    return pack_components(spacing.remove_overlaps(points, radii, segment_ids), radii, segment_ids)
