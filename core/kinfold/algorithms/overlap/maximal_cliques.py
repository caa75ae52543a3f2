"""Clique percolation over maximal cliques: fast when there are few large cliques.

Nodes are ranks (see `cpm.RankedAdjacency`). A forward neighbor is one of higher rank, and a
backward neighbor one of lower rank.
"""

from typing import NamedTuple

import numpy as np

from kinfold.model import Adjacency, IntArray
from kinfold.progress import report
from kinfold.runtime.compilation import kernel
from kinfold.runtime.intrinsics import count_set_bits

_STEPS_PER_REPORT = 50_000_000
_STEPS_PER_STORED_MEMBER = 40  # storage counts as steps, so the step limit also bounds memory
_ONE = np.uint64(1)


class MaximalCliques(NamedTuple):
    """Maximal cliques, and the breadth-first search that assigned them to communities."""

    offsets: IntArray
    nodes: IntArray  # ascending within each clique
    labels: IntArray
    visit_order: IntArray  # clique indices in BFS order
    parents: IntArray  # -1 for the first clique of a community


def find_clique_communities(
    adjacency: Adjacency, forward_starts: IntArray, k: int, max_steps: int
) -> MaximalCliques | None:
    """Return the labeled maximal cliques of at least `k` nodes, or None past `max_steps`."""
    chunks, node, step_count = [np.empty(0, np.int32)], 0, 0
    while node < len(forward_starts):
        report(node / len(forward_starts) / 2, "Listing cliques")
        chunk, node, step_count = _list_cliques(
            adjacency, forward_starts, k, node, step_count, max_steps
        )
        if step_count > max_steps:
            return None
        chunks.append(chunk)
    encoded_nodes = np.concatenate(chunks)
    is_first = encoded_nodes < 0
    nodes = np.where(is_first, ~encoded_nodes, encoded_nodes)
    offsets = np.append(np.flatnonzero(is_first), len(nodes))
    cliques = MaximalCliques(offsets, nodes, *np.full((3, len(offsets) - 1), -1))

    # Two cliques that share k - 1 nodes also share one that is not among the last k - 2 of either.
    entry_to_clique = np.cumsum(is_first) - 1
    indexed_entries = np.flatnonzero(np.arange(len(nodes)) < offsets[entry_to_clique + 1] - (k - 2))
    postings = entry_to_clique[indexed_entries[np.argsort(nodes[indexed_entries], kind="stable")]]
    posting_counts = np.bincount(nodes[indexed_entries], minlength=len(forward_starts))
    inverted_index = (np.cumsum(posting_counts) - posting_counts, posting_counts, postings)
    bfs_state = np.zeros(3, np.int64)
    while bfs_state[0] < len(cliques.visit_order):
        report(0.5 + bfs_state[0] / len(cliques.visit_order) / 2, "Joining cliques")
        step_count += _label_cliques(
            cliques, inverted_index, k, bfs_state, min(_STEPS_PER_REPORT, max_steps - step_count)
        )
        if step_count > max_steps:
            return None
    return cliques


@kernel
def _label_cliques(
    cliques: MaximalCliques,
    inverted_index: tuple[IntArray, IntArray, IntArray],
    k: int,
    bfs_state: IntArray,
    max_steps: int,
) -> int:
    """Resume the BFS for about `max_steps`. `bfs_state` is (queue head, queue tail, next root)."""
    offsets, nodes, labels, queue, parents = cliques
    posting_starts, posting_counts, postings = inverted_index
    head, tail, next_root = bfs_state[0], bfs_state[1], bfs_state[2]
    node_marks = np.full(len(posting_counts), -1)
    step_count = 0
    while head < len(queue) and step_count <= max_steps:
        if head == tail:
            while labels[next_root] >= 0:
                next_root += 1
            labels[next_root], queue[tail] = next_root, next_root
            tail += 1
        clique = queue[head]
        head += 1
        for index in range(offsets[clique], offsets[clique + 1]):
            node_marks[nodes[index]] = clique
        for index in range(offsets[clique], offsets[clique + 1] - (k - 2)):
            node = nodes[index]
            write_index = posting_start = posting_starts[node]
            for read_index in range(posting_start, posting_start + posting_counts[node]):
                other_clique = postings[read_index]
                if labels[other_clique] >= 0:
                    continue
                n_shared = 0
                for member in range(offsets[other_clique], offsets[other_clique + 1]):
                    n_shared += node_marks[nodes[member]] == clique
                step_count += offsets[other_clique + 1] - offsets[other_clique]
                if n_shared >= k - 1:
                    labels[other_clique], parents[other_clique] = labels[clique], clique
                    queue[tail] = other_clique
                    tail += 1
                else:  # only unvisited cliques stay in the index
                    postings[write_index] = other_clique
                    write_index += 1
            posting_counts[node] = write_index - posting_start
    bfs_state[0], bfs_state[1], bfs_state[2] = head, tail, next_root
    return step_count


@kernel
def _list_cliques(
    adjacency: Adjacency,
    forward_starts: IntArray,
    k: int,
    node: int,
    step_count: int,
    max_steps: int,
) -> tuple[IntArray, int, int]:
    """List maximal cliques by lowest node, from `node` on; `~node` marks each clique's start."""
    indptr, indices, _ = adjacency
    output = np.empty(1024, np.int32)
    length = np.int64(0)  # a literal 0 would make Numba compile the search twice
    report_step = min(max_steps, step_count + _STEPS_PER_REPORT)
    node_to_row, matched_columns = (
        np.full(len(forward_starts), -1, np.int32),
        np.empty(len(forward_starts) + 1, np.int32),
    )
    while node < len(forward_starts) and step_count <= report_step:
        forward_neighbors = indices[forward_starts[node] : indptr[node + 1]]
        if len(forward_neighbors) >= k - 1:
            bitsets, cost = _build_neighbor_bitsets(
                adjacency, forward_starts, node, k, node_to_row, matched_columns
            )
            step_count += cost
            if len(bitsets):
                output, length, step_count = _run_bron_kerbosch(
                    bitsets, forward_neighbors, node, k, output, length, step_count, max_steps
                )
        node += 1
    return output[:length], node, step_count


@kernel
def _build_neighbor_bitsets(
    adjacency: Adjacency,
    forward_starts: IntArray,
    node: int,
    k: int,
    node_to_row: IntArray,
    matched_columns: IntArray,
) -> tuple[IntArray, int]:
    """Return each neighbor's edges to the forward neighbors of `node` as bitsets, and the cost.

    Rows of forward neighbors come first. No rows are returned if `node` cannot be the lowest
    node of a maximal clique of at least `k` nodes.
    """
    indptr, indices, _ = adjacency
    n_forward, cost = indptr[node + 1] - forward_starts[node], indptr[node + 1] - indptr[node]
    bitsets = np.zeros((cost, (n_forward + 63) >> 6), np.uint64)
    for row in range(n_forward):
        node_to_row[indices[forward_starts[node] + row]] = row
    n_rows, n_forward_edges = n_forward, 0
    for arc in range(indptr[node], indptr[node + 1]):
        neighbor, n_adjacent = indices[arc], 0
        for forward_arc in range(
            np.uint32(forward_starts[neighbor]), np.uint32(indptr[neighbor + 1])
        ):
            matched_columns[n_adjacent] = column = node_to_row[np.uint32(indices[forward_arc])]
            n_adjacent += column >= 0
        cost += indptr[neighbor + 1] - forward_starts[neighbor]
        if n_adjacent == n_forward:  # a backward neighbor extends every clique, so none is maximal
            n_rows = 0
            break
        if neighbor > node:
            row, n_forward_edges = node_to_row[neighbor], n_forward_edges + n_adjacent
            for index in range(n_adjacent):
                bitsets[row, matched_columns[index] >> 6] |= _get_bit_mask(
                    np.int64(matched_columns[index])
                )
                bitsets[matched_columns[index], row >> 6] |= _get_bit_mask(row)
        elif n_adjacent >= k - 1:
            for index in range(n_adjacent):
                bitsets[n_rows, matched_columns[index] >> 6] |= _get_bit_mask(
                    np.int64(matched_columns[index])
                )
            n_rows += 1
    for row in range(n_forward):
        node_to_row[indices[forward_starts[node] + row]] = -1
    return bitsets[: n_rows if n_forward_edges >= (k - 1) * (k - 2) // 2 else 0], cost


@kernel
def _run_bron_kerbosch(
    bitsets: IntArray,
    forward_neighbors: IntArray,
    node: int,
    k: int,
    output: IntArray,
    length: int,
    step_count: int,
    max_steps: int,
) -> tuple[IntArray, int, int]:
    """Run Bron–Kerbosch with Tomita's pivot rule, appending the cliques to `output`."""
    n_forward, n_words = len(forward_neighbors), bitsets.shape[1]
    candidates = np.zeros((n_forward + 1, n_words), np.uint64)
    branches = np.zeros((n_forward + 1, n_words), np.uint64)
    clique_bits = np.zeros((n_forward + 1, n_words), np.uint64)
    excluded = np.empty((n_forward + 1, len(bitsets)), np.int32)
    n_excluded = np.zeros(n_forward + 1, np.int64)
    for row in range(n_forward):
        candidates[0, row >> 6] |= _get_bit_mask(row)
    for row in range(n_forward, len(bitsets)):
        excluded[0, row - n_forward] = row
    n_excluded[0] = len(bitsets) - n_forward
    depth, is_descending = int(np.int64(0)), True
    while depth >= 0 and step_count <= max_steps:
        if is_descending:
            n_candidates = _count_common_bits(candidates, depth, candidates, depth)
            step_count += (2 + n_candidates + n_excluded[depth]) * (n_words + 1)
            if n_candidates + n_excluded[depth] == 0 and depth + 1 >= k:
                if length + depth >= len(output):
                    output = np.concatenate((output, np.empty(length + depth, np.int32)))
                output[length] = ~node
                for word in range(n_words):
                    bits = clique_bits[depth, word]
                    while bits:
                        length += 1
                        output[length] = forward_neighbors[64 * word + _find_lowest_bit(bits)]
                        bits &= bits - _ONE
                length += 1
                step_count += _STEPS_PER_STORED_MEMBER * (depth + 1)
            if n_candidates == 0 or depth + 1 + n_candidates < k:
                depth, is_descending = depth - 1, False
                continue
            pivot = _select_pivot(
                bitsets, candidates, depth, n_candidates, excluded[depth, : n_excluded[depth]]
            )
            for word in range(n_words):
                branches[depth, word] = candidates[depth, word] & ~bitsets[pivot, word]
        word = 0
        while word < n_words and not branches[depth, word]:
            word += 1
        is_descending = word < n_words
        if not is_descending:
            depth -= 1
            continue
        row = 64 * word + _find_lowest_bit(branches[depth, word])
        branches[depth, word] ^= _get_bit_mask(row)
        candidates[depth, word] ^= _get_bit_mask(row)
        for other_word in range(n_words):
            candidates[depth + 1, other_word] = (
                candidates[depth, other_word] & bitsets[row, other_word]
            )
            clique_bits[depth + 1, other_word] = clique_bits[depth, other_word]
        clique_bits[depth + 1, word] |= _get_bit_mask(row)
        n_retained = 0
        for index in range(n_excluded[depth]):
            excluded[depth + 1, n_retained] = excluded[depth, index]
            n_retained += (bitsets[excluded[depth, index], word] & _get_bit_mask(row)) != 0
        excluded[depth, n_excluded[depth]] = row
        n_excluded[depth] += 1
        depth += 1
        n_excluded[depth] = n_retained
    return output, length, step_count


@kernel(forceinline=True)
def _select_pivot(
    bitsets: IntArray, candidates: IntArray, depth: int, n_candidates: int, excluded: IntArray
) -> int:
    """Return the row that is adjacent to the most candidates."""
    pivot, max_adjacent = 0, -1
    for row in excluded:
        n_adjacent = _count_common_bits(bitsets, np.int64(row), candidates, depth)
        if n_adjacent > max_adjacent:
            pivot, max_adjacent = row, n_adjacent
    for word in range(bitsets.shape[1]):
        bits = candidates[depth, word]
        while bits and max_adjacent < n_candidates - 1:
            row = 64 * word + _find_lowest_bit(bits)
            bits &= bits - _ONE
            n_adjacent = _count_common_bits(bitsets, row, candidates, depth)
            if n_adjacent > max_adjacent:
                pivot, max_adjacent = row, n_adjacent
    return pivot


@kernel(forceinline=True)
def _count_common_bits(first: IntArray, first_row: int, second: IntArray, second_row: int) -> int:
    bit_count = 0
    for word in range(first.shape[1]):
        bit_count += count_set_bits(first[first_row, word] & second[second_row, word])
    return bit_count


@kernel
def _get_bit_mask(position: int | np.int64) -> np.uint64:
    return _ONE << np.uint64(position & 63)


@kernel
def _find_lowest_bit(bits: np.uint64) -> int:
    return count_set_bits(~bits & (bits - _ONE))
