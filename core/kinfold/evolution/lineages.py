"""Lineages and main chains: paths along the links with the most shared members."""

from dataclasses import replace

import numpy as np

from kinfold.errors import InputError
from kinfold.evolution.events import History
from kinfold.evolution.inclusion import select_mutual_strongest, select_strongest
from kinfold.evolution.methods import MULTISLICE
from kinfold.evolution.tracking import find_pauses
from kinfold.messages import format_quoted_list
from kinfold.model import IntArray
from kinfold.model.arrays import label_components
from kinfold.suggestions import suggest_names

HUE_COUNT = 20
_MIN_RESUMED_SIMILARITY = 0.25  # product of the two fractions of shared members


def find_strongest_links(history: History) -> tuple[IntArray, IntArray]:
    """Return the indices of the strongest outgoing and incoming link of each linked community."""
    links = history.links
    return select_strongest(links.sources, links), select_strongest(links.targets, links)


def assign_lineages(history: History) -> IntArray:
    """Return each community's lineage index. Lineages are sorted by descending total size.

    A lineage follows links with the most shared members among both the source's outgoing and the
    target's incoming links, and continues across pauses. The smaller part of a split starts a
    lineage; that of a merge ends one. With multislice, a part that splits off again resumes it.
    """
    links, pauses, communities = history.links, history.pauses, history.communities
    main_links = select_mutual_strongest(links)
    pairs = np.hstack([[links.sources[main_links], links.targets[main_links]], pauses[:2]])
    if communities.method == MULTISLICE.name:
        pairs = _resume_merged_lineages(history, pairs)
    labels = label_components(pairs[0], pairs[1], len(communities))
    ranking = np.argsort(-np.bincount(labels, communities.sizes), kind="stable")
    return np.argsort(ranking)[labels]


def _resume_merged_lineages(history: History, pairs: IntArray) -> IntArray:
    """Extend the (earlier, later) rows `pairs`, to join parts of a split to those of a merge."""
    links, sizes = history.links, history.communities.sizes
    out_degrees, in_degrees = (np.bincount(ends, minlength=len(sizes)) for ends in links[:2])
    is_merging, is_split_part = np.zeros((2, len(sizes)), bool)
    is_merging[links.sources[in_degrees[links.targets] > 1]] = True
    is_split_part[links.targets[out_degrees[links.sources] > 1]] = True
    sources, targets, shared_counts = find_pauses(
        history.inclusions, is_merging, is_split_part, _MIN_RESUMED_SIMILARITY
    )
    is_similar = shared_counts**2 > _MIN_RESUMED_SIMILARITY * sizes[sources] * sizes[targets]
    origins = dict(zip(targets[is_similar].tolist(), sources[is_similar].tolist(), strict=True))
    successors = dict(pairs.T.tolist())
    predecessors = {target: source for source, target in successors.items()}
    labels = label_components(pairs[0], pairs[1], len(sizes))
    for part, origin in origins.items():
        if origin in successors:
            continue
        if (parent := predecessors.get(part)) is not None:
            # The lineage of `parent` passes instead to the part that it brought into the merge.
            siblings = [
                sibling
                for sibling in links.targets[links.sources == parent].tolist()
                if sibling in origins and sibling not in predecessors
                if labels[origins[sibling]] == labels[parent]
            ]
            if not siblings:
                continue
            successors[parent], predecessors[siblings[0]] = siblings[0], parent
        successors[origin], predecessors[part] = part, origin
    return np.array([[*successors], [*successors.values()]], np.int64)


def assign_hues(history: History, lineage: IntArray) -> IntArray:
    """Assign each lineage a hue index. The 200 largest avoid linked and concurrent lineages."""
    links, snapshot = history.links, history.communities.snapshot
    hues = np.arange(lineage.max(initial=-1) + 1) % HUE_COUNT
    hue_usage = np.zeros((HUE_COUNT, len(history.communities.snapshots)))
    sources, targets = lineage[links.sources], lineage[links.targets]
    for current in range(min(len(hues), 200)):
        active_snapshots = snapshot[lineage == current]
        neighbors = np.concatenate([targets[sources == current], sources[targets == current]])
        conflicts = hue_usage[:, active_snapshots].sum(axis=1) + 1e-3 * hue_usage.sum(axis=1)
        conflicts[hues[neighbors[neighbors < current]]] += len(snapshot)
        hues[current] = conflicts.argmin()
        hue_usage[hues[current], active_snapshots] += 1
    return hues


def extend_chain(history: History, *path: int, member: str | None = None) -> list[int]:
    """Extend `path` in both directions: towards `member`, else along the most shared members."""
    links = history.links
    bonus = history.communities.mark_by_member(member) * links.shared_counts.max(initial=0)
    strengths = links.shared_counts + bonus[links.sources] + bonus[links.targets]
    outgoing, incoming = find_strongest_links(
        replace(history, links=links._replace(shared_counts=strengths))
    )

    def trace_links(community: int, sources: IntArray, targets: IntArray) -> list[int]:
        successors, visited = dict(zip(sources.tolist(), targets.tolist(), strict=True)), []
        while community in successors:
            visited.append(community := successors[community])
        return visited

    predecessors = trace_links(path[0], links.targets[incoming], links.sources[incoming])
    successors = trace_links(path[-1], links.sources[outgoing], links.targets[outgoing])
    return [*reversed(predecessors), *path, *successors]


def find_central_members(history: History, labels: IntArray) -> IntArray:
    """Return the node with the highest total importance for each community label in `labels`."""
    communities = history.communities
    n_nodes = communities.snapshots.temporal.network.n_nodes
    keys, key_indices = np.unique(
        labels[communities.entry_to_community] * n_nodes + communities.members, return_inverse=True
    )
    order = np.lexsort(
        (-np.bincount(key_indices, history.inclusions.importance).round(9), keys // n_nodes)
    )
    return keys[order[np.flatnonzero(np.diff(keys // n_nodes, prepend=-1))]] % n_nodes


def rank_members(history: History, community: int) -> IntArray:
    """Return the membership entries of `community` in descending importance."""
    entries = history.communities.get_entry_slice(community)
    return entries.start + np.argsort(
        -history.inclusions.importance[entries].round(9), kind="stable"
    )


def name_lineages_by_attribute(history: History, lineage: IntArray, attribute: str) -> list[str]:
    """Name each lineage by the most frequent value of `attribute` among its members.

    A value held by half or fewer is joined by the second most frequent. Without any, it is "".
    """
    communities = history.communities
    attributes = communities.snapshots.temporal.network.attributes
    if attribute not in attributes:
        valid_names = format_quoted_list(list(attributes), 20) or "none"
        raise InputError(
            f"There is no node attribute '{attribute}'.{suggest_names(attribute, attributes)} "
            f"Attributes: {valid_names}."
        )
    values = attributes[attribute].iloc[communities.members].dropna().convert_dtypes()
    has_value = attributes[attribute].notna().to_numpy()[communities.members]
    names = [""] * (lineage.max(initial=-1) + 1)
    for index, members in values.astype(str).groupby(
        lineage[communities.entry_to_community][has_value]
    ):
        fractions = members.value_counts(normalize=True).sort_index().nlargest(2)
        names[index] = " / ".join(fractions.index[: 1 if fractions.iloc[0] > 0.5 else 2])
    return names
