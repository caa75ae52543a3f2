"""A layout that assigns each community a separate circular region."""

import numpy as np
from scipy import sparse

from kinfold.layouts import spacing
from kinfold.layouts.attraction import compute_springs
from kinfold.layouts.forces import run_force_layout
from kinfold.layouts.neutral import arrange_disks, compute_padded_radii
from kinfold.layouts.segments import as_columns, compute_segment_maxima, sum_by_segment
from kinfold.model.arrays import Adjacency, FloatArray, IntArray
from kinfold.model.detection import GroupingLike, as_communities
from kinfold.model.network import NetworkLike, as_network

GRAVITY = 1.5  # high, for circular regions and a compact layout
REGION_FILL, LAYOUT_FILL = 0.5, 0.7
REGION_MARGIN = 1.15
SHARED_COMMUNITY_FACTOR = 6  # scales an inter-region spring whose endpoints share a community


def grouped_layout(network: NetworkLike, grouping: GroupingLike) -> FloatArray:
    """Compute node positions with each community in its own disk, near adjacent communities.

    Nodes shared by several communities form a disk between them; a node in no community is
    positioned individually. This layout separates any communities, regardless of their quality,
    so use `layout` to evaluate a result.

    Parameters
    ----------
    network : network-like
        The network. Edge direction and self-loops are ignored.
    grouping : grouping-like
        Communities of `network`.

    Returns
    -------
    ndarray of shape (n_nodes, 2)
        The x and y coordinates, in the order of `network.nodes`.

    Raises
    ------
    InputError
        If `grouping` has another type, or its node count differs from that of `network`.

    Examples
    --------
    >>> import kinfold
    >>> network = kinfold.read_network("karate")
    >>> kinfold.grouped_layout(network, kinfold.detect(network, "leiden")).shape
    (34, 2)
    """
    network = as_network(network)
    adjacency = network.ties
    n_nodes = len(adjacency.indptr) - 1
    grouping = as_communities(grouping, network)
    if not n_nodes:
        return np.empty((0, 2))
    regions = _assign_regions(grouping.membership)
    radii = compute_padded_radii(network)
    springs = compute_springs(adjacency)
    sources, targets = springs.compute_row_indices(), springs.indices
    is_internal = regions[sources] == regions[targets]

    internal_arcs = (springs.weights[is_internal], (sources[is_internal], targets[is_internal]))
    points = run_force_layout(
        Adjacency.from_matrix(sparse.csr_array(internal_arcs, (n_nodes, n_nodes))), regions, GRAVITY
    )
    points = spacing.scale_to_fill(
        spacing.compress_outliers(points, regions), radii, regions, REGION_FILL
    )
    points = spacing.remove_overlaps(points, radii, regions)

    sources, targets, weights = (
        sources[~is_internal],
        targets[~is_internal],
        springs.weights[~is_internal],
    )
    shares_community = (
        grouping.membership[sources].multiply(grouping.membership[targets]).sum(axis=1) > 0
    )
    weights = np.where(shares_community, SHARED_COMMUNITY_FACTOR * weights, weights)
    region_radii = compute_segment_maxima(np.abs(points) + radii, regions)
    region_matrix = sparse.csr_array(
        (weights, (regions[sources], regions[targets])), (len(region_radii), len(region_radii))
    )
    centers = arrange_disks(
        Adjacency.from_matrix(region_matrix), REGION_MARGIN * region_radii, GRAVITY, LAYOUT_FILL
    )

    # Rotate each region so that its nodes face the regions that they have edges to.
    directions = np.sign(centers[regions[targets]] - centers[regions[sources]])
    angles = np.angle(
        sum_by_segment(
            weights * directions * points[sources].conj(), regions[sources], len(region_radii)
        )
    )
    return as_columns(centers[regions] + points * np.exp(1j * angles)[regions])


def _assign_regions(membership: sparse.csr_array) -> IntArray:
    """Assign one region per distinct set of communities, and one per node without a community."""
    n_nodes, community_count = membership.shape
    community_hashes = np.random.default_rng(0).integers(1, 2**62, community_count)
    keys = np.where(
        np.diff(membership.indptr), membership.astype(np.int64) @ community_hashes, range(n_nodes)
    )
    return np.unique(keys, return_inverse=True)[1]
