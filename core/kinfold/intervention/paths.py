"""Follow each community along its strongest link, so that every community counts once."""

from typing import NamedTuple

import numpy as np

from kinfold.evolution.events import History
from kinfold.evolution.lineages import find_strongest_links
from kinfold.model import IntArray

UNKNOWN = -1


class MainLinks(NamedTuple):
    """Arrays with one element per community; `UNKNOWN` where it has no link."""

    successors: IntArray
    events: IntArray  # of the link to the successor
    predecessors: IntArray

    def find_successors(self, step: int) -> IntArray:
        """Return the community that each one has become after `step` links."""
        # The extra last element is a sentinel: index UNKNOWN (-1) maps to UNKNOWN.
        successors, current = np.append(self.successors, UNKNOWN), np.arange(len(self.successors))
        for _ in range(step):
            current = successors[current]
        return current

    def find_cases(self, step: int = 1) -> tuple[IntArray, IntArray]:
        """Return the communities that last `step` links, and their successors by then."""
        successors = self.find_successors(step)
        cases = np.flatnonzero(successors != UNKNOWN)
        return cases, successors[cases]


def find_main_links(history: History, *, skip_partial: bool = False) -> MainLinks:
    """With `skip_partial`, omit the links of partial snapshots, whose changes are artifacts."""
    links, communities = history.links, history.communities
    outgoing, incoming = find_strongest_links(history)
    if skip_partial:
        is_partial = communities.snapshots.is_partial[communities.snapshot]
        is_complete = ~is_partial[links.sources] & ~is_partial[links.targets]
        outgoing, incoming = outgoing[is_complete[outgoing]], incoming[is_complete[incoming]]
    successors, events, predecessors = np.full((3, len(communities)), UNKNOWN)
    successors[links.sources[outgoing]] = links.targets[outgoing]
    events[links.sources[outgoing]] = links.events[outgoing]
    predecessors[links.targets[incoming]] = links.sources[incoming]
    return MainLinks(successors, events, predecessors)
