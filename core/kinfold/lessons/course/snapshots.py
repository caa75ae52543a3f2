"""Snapshots that are clustered independently produce events in a network that does not change."""

import numpy as np

from kinfold.errors import InputError
from kinfold.evolution.result import evolve
from kinfold.lessons.figures import NetworkFigure
from kinfold.lessons.frames import Trace
from kinfold.lessons.questions import (
    Lesson,
    Question,
    build_comparison_choices,
    build_range_choices,
)
from kinfold.lessons.sequences import format_event_counts, trace_snapshots
from kinfold.messages import format_count
from kinfold.model import Cover, Network, TemporalNetwork
from kinfold.model.arrays import Edges

_SNAPSHOT_COUNT, _OBSERVED_FRACTION = 8, 0.7


def build_lesson(network: Network) -> Lesson:
    rng = np.random.default_rng(0)
    is_observed = rng.random((_SNAPSHOT_COUNT, network.n_edges)) < _OBSERVED_FRACTION
    if not is_observed.any(axis=1).all():
        raise InputError(f"{network.n_edges} edges are too few to sample snapshots from.")
    times, rows = np.nonzero(is_observed)
    interactions = Edges(*(column[rows] for column in network.edges))
    temporal = TemporalNetwork(network, interactions, times + 1.0, "number")
    snapshots = [network.select_edges(mask) for mask in is_observed]
    alone, joint = (evolve(temporal, name, window="1") for name in ("leiden", "multislice"))
    alone_trace, joint_trace = trace_snapshots(alone, snapshots), trace_snapshots(joint, snapshots)
    alone_events, joint_events = (
        {name: count for name, count in evolution.events.items() if name != "continuing"}
        for evolution in (alone, joint)
    )
    alone_count, joint_count = sum(alone_events.values()), sum(joint_events.values())
    alone_figures = _build_figures("Leiden", alone_trace)
    alone_question = Question(
        f"We observe one unchanging network {_SNAPSHOT_COUNT} times, and see each edge with "
        f"probability {_OBSERVED_FRACTION:g}. Leiden clusters each snapshot alone. Then the "
        "communities of consecutive snapshots are matched.",
        "How many events, such as merges, splits and changes in size, does that report?",
        *build_range_choices(alone_count, (0, 1, 10, 30)),
        f"It reports {format_event_counts(alone_events)}. The true number is 0. Many partitions "
        "have nearly the same Q, and the noise of each snapshot decides among them.",
        figures=[
            NetworkFigure(f"Snapshot {index + 1}", snapshots[index], layout_network=network)
            for index in (0, 1)
        ],
        answer_figures=alone_figures,
    )
    joint_question = Question(
        "Multislice, the default of the Evolution page, fits all snapshots at once. A node changes "
        "community only if its edges outweigh a cost, which is estimated from the data.",
        f"How many events does it report, against the {alone_count} before?",
        *build_comparison_choices(joint_count, alone_count, ("Fewer", "As many", "More")),
        f"It reports {format_event_counts(joint_events)}, with "
        f"{format_count(len(joint.lineage_names), 'lineage')} against "
        f"{len(alone.lineage_names)}. "
        + (
            "Each snapshot's partition draws on the edges of the others, so noise averages out."
            if len(joint.communities)
            else "No partition of these snapshots explains their edges better than chance."
        ),
        figures=alone_figures,
        answer_figures=_build_figures("Multislice", joint_trace),
    )
    traces = {"Leiden": alone_trace, "Multislice": joint_trace}
    return Lesson([alone_question, joint_question], traces)


def _build_figures(method_title: str, trace: Trace) -> list[NetworkFigure]:
    """Return the first two snapshots of `trace`, with the same node positions."""
    return [
        NetworkFigure(
            f"{method_title} in snapshot {step + 1}",
            frame.network or trace.network,
            Cover.from_members([nodes for *_, nodes in frame.communities], trace.network.n_nodes),
            frame.highlights,
            layout_network=trace.network,
        )
        for step, frame in enumerate(map(trace.frame, (0, 1)))
    ]
