"""Clique percolation by union-find over (k - 1)-cliques: fast for small k at any density.

The cliques are the entries of a trie stored in level order. Entry 0 is the empty clique, and each
child adds one node of higher rank; siblings are in ascending order.
"""

from typing import NamedTuple

import numpy as np

from kinfold.model import Adjacency, IntArray
from kinfold.progress import report
from kinfold.runtime.compilation import kernel

_STEPS_PER_REPORT = 50_000_000
_STEPS_PER_STORED_CLIQUE = 100  # storage counts as steps, so the step limit also bounds memory


class CliqueTrie(NamedTuple):
    first_child: IntArray  # the children of entry i are first_child[i]:first_child[i + 1]
    last_node: IntArray  # the node that an entry adds to its parent


def find_clique_communities(
    adjacency: Adjacency, forward_starts: IntArray, k: int, max_steps: int
) -> tuple[IntArray, IntArray] | None:
    """Return (community, node) pairs with duplicates, or None past `max_steps`. Requires k ≥ 3."""
    n_nodes = len(forward_starts)
    forward_neighbors = adjacency.indices[adjacency.indices > adjacency.compute_row_indices()]
    initial_child_counts = np.concatenate([[1, n_nodes], adjacency.indptr[1:] - forward_starts])
    trie = CliqueTrie(
        np.cumsum(initial_child_counts),
        np.concatenate([np.arange(-1, n_nodes, dtype=np.int32), forward_neighbors]),
    )
    # `level_start` is the first entry of the deepest level whose children are known.
    level_start, step_count = 1, 0
    for clique_size in range(3, k):
        parent, end = level_start, len(trie.first_child) - 1
        level_start, count_chunks, node_chunks = end, [trie.first_child[-1:]], [trie.last_node]
        while parent < end:
            report((clique_size - 3) / (k - 2), "Listing cliques")
            child_counts, nodes, parent, cost = _extend_cliques(trie, n_nodes, parent, end)
            count_chunks.append(child_counts)
            node_chunks.append(nodes)
            if (step_count := step_count + cost) > max_steps:
                return None
        first_child = np.append(trie.first_child[:-1], np.cumsum(np.concatenate(count_chunks)))
        trie = CliqueTrie(first_child, np.concatenate(node_chunks))

    # Union-find parent pointers; -1 until the entry occurs in a k-clique.
    set_parents = np.full(len(trie.last_node), -1, np.int32)
    parent, end = level_start, len(trie.first_child) - 1
    while parent < end:
        report((k - 3 + (parent - level_start) / (end - level_start)) / (k - 2), "Joining cliques")
        parent, cost = _union_faces(trie, k, parent, set_parents)
        if (step_count := step_count + cost) > max_steps:
            return None
    pair_keys = _collect_memberships(trie, k, level_start, set_parents, n_nodes)
    return pair_keys // n_nodes, pair_keys % n_nodes


@kernel
def _extend_cliques(
    trie: CliqueTrie, n_nodes: int, parent: int, end: int
) -> tuple[IntArray, IntArray, int, int]:
    """Compute grandchildren from `parent` on; return counts per child, nodes, next parent, cost."""
    first_child, last_node = trie
    capacity = (
        min(_STEPS_PER_REPORT // _STEPS_PER_STORED_CLIQUE, first_child[end] - first_child[parent])
        + n_nodes
    )
    child_counts, nodes = np.empty(capacity, np.int32), np.empty(1024, np.int32)
    node_to_parent = np.full(n_nodes, -1)
    n_children = n_written = cost = 0
    while parent < end and cost < _STEPS_PER_REPORT and n_children + n_nodes <= capacity:
        for child in range(first_child[parent], first_child[parent + 1]):
            node_to_parent[last_node[child]] = parent
        for child in range(first_child[parent], first_child[parent + 1]):
            edge_start, edge_end = (
                first_child[last_node[child] + 1],
                first_child[last_node[child] + 2],
            )
            if n_written + edge_end - edge_start > len(nodes):
                nodes = np.concatenate(
                    (nodes, np.empty(n_written + edge_end - edge_start, np.int32))
                )
            start_offset = n_written
            # Unsigned indices skip Numba's negative-index handling.
            for edge in range(np.uint32(edge_start), np.uint32(edge_end)):
                nodes[np.uint32(n_written)] = node = last_node[edge]
                n_written += node_to_parent[np.uint32(node)] == parent
            child_counts[n_children] = n_written - start_offset
            n_children += 1
            cost += edge_end - edge_start + _STEPS_PER_STORED_CLIQUE * (n_written - start_offset)
        parent += 1
    return child_counts[:n_children].copy(), nodes[:n_written].copy(), parent, cost


@kernel
def _union_faces(trie: CliqueTrie, k: int, parent: int, set_parents: IntArray) -> tuple[int, int]:
    """Union the k faces of each k-clique, from prefix `parent` to the next progress report."""
    first_child, last_node = trie
    path, face_prefixes, cursors = (
        np.empty(k - 2, np.int64),
        np.empty(k - 2, np.int64),
        np.empty(k - 2, np.int64),
    )
    # A value is stale unless it is a child of `parent`
    node_to_sibling = np.zeros(first_child[1], np.int64)
    cost = 0
    while parent < len(first_child) - 1 and cost < _STEPS_PER_REPORT:
        child_start, child_end = first_child[parent], first_child[parent + 1]
        if child_end - child_start > 1:
            _read_path(trie, parent, path)
            for omitted_depth in range(k - 2):
                face_prefixes[omitted_depth] = 0
                for depth in range(k - 2):
                    if depth != omitted_depth:
                        face_prefixes[omitted_depth] = _find_child(
                            trie, face_prefixes[omitted_depth], path[depth]
                        )
            for child in range(child_start, child_end):
                node_to_sibling[last_node[child]] = child
        for child in range(child_start, child_end - 1):
            face = _find_child(trie, face_prefixes[0], np.int64(last_node[child]))
            for depth in range(1, k - 2):
                cursors[depth] = first_child[
                    _find_child(trie, face_prefixes[depth], np.int64(last_node[child]))
                ]
            root = -1
            for entry in range(first_child[face], first_child[face + 1]):
                node = last_node[entry]
                if node_to_sibling[node] < child_start:
                    continue
                if root < 0:
                    root = _union_sets(set_parents, child, child)
                if set_parents[entry] != root:
                    root = _union_sets(set_parents, root, entry)
                if set_parents[node_to_sibling[node]] != root:
                    root = _union_sets(set_parents, root, node_to_sibling[node])
                for depth in range(1, k - 2):
                    other_face = cursors[depth]
                    while last_node[other_face] != node:
                        other_face += 1
                    cursors[depth] = other_face + 1
                    if set_parents[other_face] != root:
                        root = _union_sets(set_parents, root, other_face)
            cost += (k - 2) * (1 + first_child[face + 1] - first_child[face])
        parent += 1
    return parent, cost


@kernel
def _collect_memberships(
    trie: CliqueTrie, k: int, level_start: int, set_parents: IntArray, n_nodes: int
) -> IntArray:
    """Return community × `n_nodes` + node for each node of each face of a k-clique."""
    first_child, last_node = trie
    pair_keys, length = np.empty(1024, np.int64), 0
    last_root_by_node = np.full(n_nodes, -1)  # filters out most duplicate pairs
    path = np.empty(k - 1, np.int64)
    for parent in range(level_start, len(first_child) - 1):
        previous_root = -1
        for child in range(first_child[parent], first_child[parent + 1]):
            if set_parents[child] < 0:
                continue
            root = _union_sets(set_parents, child, child)
            if previous_root < 0:
                _read_path(trie, parent, path[: k - 2])
            path[k - 2] = last_node[child]
            if length + k > len(pair_keys):
                pair_keys = np.concatenate((pair_keys, np.empty(length + k, np.int64)))
            for depth in range(k - 2 if root == previous_root else 0, k - 1):
                if last_root_by_node[path[depth]] != root:
                    last_root_by_node[path[depth]] = root
                    pair_keys[length] = root * n_nodes + path[depth]
                    length += 1
            previous_root = root
    return pair_keys[:length]


@kernel(forceinline=True)
def _union_sets(set_parents: IntArray, first_entry: int, second_entry: int) -> int:
    """Merge the sets of two entries and return the new root, which is the lowest entry."""
    root = len(set_parents)
    for entry in (first_entry, second_entry):
        while 0 <= set_parents[entry] < entry:
            entry = set_parents[entry]
        root = min(root, entry)
    for entry in (first_entry, second_entry):
        while entry > root:
            next_entry = set_parents[entry]
            set_parents[entry] = root
            entry = next_entry
    set_parents[root] = root
    return root


@kernel(forceinline=True)
def _find_child(trie: CliqueTrie, parent: int, node: int) -> int:
    if parent == 0:
        return node + 1
    low, high = trie.first_child[parent], trie.first_child[parent + 1]
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if trie.last_node[middle] <= node else (low, middle)
    return low


@kernel(forceinline=True)
def _read_path(trie: CliqueTrie, entry: int, path: IntArray) -> None:
    """Write the nodes of the clique at `entry` to `path`."""
    for depth in range(len(path) - 1, -1, -1):
        path[depth] = trie.last_node[entry]
        low, high = 0, entry if depth else 0
        while high - low > 1:
            middle = (low + high) >> 1
            low, high = (middle, high) if trie.first_child[middle] <= entry else (low, middle)
        entry = low
