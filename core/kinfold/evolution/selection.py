"""The link or community that represents an event or a filter, and the chain through it."""

from typing import Literal, NamedTuple

import numpy as np

from kinfold.evolution.events import LINK_EVENTS, History
from kinfold.evolution.result import Evolution
from kinfold.evolution.story import StoryEvent, rank_events
from kinfold.model import IntArray


class Item(NamedTuple):
    """A link or a community of the alluvial diagram."""

    kind: Literal["link", "community"]
    number: int  # index in `history.links` or `history.communities`

    def get_path(self, history: History) -> list[int]:
        """Return the community, or the two that the link joins."""
        if self.kind == "community":
            return [self.number]
        return [int(history.links.sources[self.number]), int(history.links.targets[self.number])]


def find_event_item(evolution: Evolution, event: StoryEvent, member: str | None = None) -> Item:
    """Return the event's community, or its link with `member`, else between two lineages."""
    if not (event.sources and event.targets):
        return Item("community", (event.sources + event.targets)[0])
    links = evolution.history.links
    is_part = np.isin(links.sources, event.sources) & np.isin(links.targets, event.targets)
    is_part &= links.events == LINK_EVENTS.index(event.event)
    return _select_link(evolution, np.flatnonzero(is_part), member)


def find_default_item(
    evolution: Evolution, visible: IntArray, member: str | None, event: str | None
) -> Item:
    """Return the largest event among the `visible` communities that has `member` and `event`.

    Without one, `event` takes precedence over `member`.
    """
    history, links = evolution.history, evolution.history.links
    visible_set = set(visible.tolist())
    # A link comes first, since it has a chain to step through.
    for story_event in sorted(
        rank_events(evolution, member, event), key=lambda item: item.event not in LINK_EVENTS
    ):
        if not visible_set.isdisjoint(story_event.sources + story_event.targets):
            return find_event_item(evolution, story_event, member)
    is_candidate = np.isin(links.sources, visible) | np.isin(links.targets, visible)
    if event in LINK_EVENTS:
        is_candidate &= links.events == LINK_EVENTS.index(event)
    elif event is not None:
        visible, is_candidate = visible[getattr(history, event)[visible]], is_candidate[:0]
    if is_candidate.any():
        return _select_link(evolution, np.flatnonzero(is_candidate), member)
    has_member = history.communities.mark_by_member(member)
    order = np.lexsort((-history.communities.sizes[visible], ~has_member[visible]))
    return Item("community", int(visible[order[0]]))


def _select_link(evolution: Evolution, candidates: IntArray, member: str | None) -> Item:
    links = evolution.history.links
    has_member = evolution.communities.mark_by_member(member).astype(int)
    endpoint_counts = has_member[links.sources[candidates]] + has_member[links.targets[candidates]]
    keeps_lineage = (evolution.lineage[links.sources] == evolution.lineage[links.targets])[
        candidates
    ]
    order = np.lexsort((-links.shared_counts[candidates], keeps_lineage, -endpoint_counts))
    return Item("link", int(candidates[order[0]]))
