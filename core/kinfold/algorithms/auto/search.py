"""The search for the partition with the shortest description, over a range of resolutions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kinfold.algorithms.auto.description_length import (
    Fit,
    PlantedPartitionModel,
    compute_internal_strengths,
)
from kinfold.algorithms.auto.posterior import assign_by_posterior
from kinfold.algorithms.propagation.crj_plus import ModularityOptimizer, apply_resolution
from kinfold.algorithms.propagation.multilevel import (
    aggregate_level,
    move_nodes,
    optimize_partition,
    relabel_by_max_member,
)
from kinfold.measures.modularity import compute_modularity
from kinfold.model import IntArray, Network, Partition
from kinfold.model.arrays import label_components
from kinfold.progress import report

MAX_RESOLUTION = 2**20
_MIN_OCTAVE = -2
_OCTAVES_PAST_BEST = 2
_SMALL_EDGE_COUNT = 30_000  # up to here: two resolutions per octave, and two rounds at each
_LARGE_EDGE_COUNT = 300_000  # above: nested levels, and one short run of belief propagation
_MAX_SWEEPS, _MAX_SWEEPS_IF_LARGE = 30, 4
# A large network gets the costlier refinements only above these fractions of its nodes.
_MAX_MOVED_FRACTION, _MAX_AMBIGUOUS_FRACTION = 0.02, 0.25


class Candidate(NamedTuple):
    resolution: float
    partition: Partition
    fit: Fit


@dataclass(frozen=True, eq=False)
class ResolutionSearch:
    """`network` must have an edge between two distinct nodes."""

    network: Network

    @cached_property
    def model(self) -> PlantedPartitionModel:
        return PlantedPartitionModel.from_network(self.network)

    @cached_property
    def optimizer(self) -> ModularityOptimizer:
        return ModularityOptimizer.from_network(self.network)

    @property
    def is_large(self) -> bool:
        return self.network.n_edges > _LARGE_EDGE_COUNT

    def scan_resolutions(self) -> list[Candidate]:
        """Return one candidate per resolution, from coarse to fine."""
        # At nodes / mean degree, two nodes of mean degree gain nothing by merging.
        degrees = self.network.ties.degrees()
        max_octave = max(math.ceil(math.log2(np.count_nonzero(degrees) ** 2 / degrees.sum())), 2)
        step = 0.5 if self.network.n_edges <= _SMALL_EDGE_COUNT else 1
        octaves = np.arange(_MIN_OCTAVE, min(max_octave, math.log2(MAX_RESOLUTION)) + step, step)
        resolutions = [2.0**o if o % 1 == 0 else float(f"{2**o:.2g}") for o in octaves.tolist()]
        if self.is_large:
            return list(self._iter_nested_candidates(resolutions))[::-1]
        candidates: list[Candidate] = []
        for index, resolution in enumerate(resolutions):
            report(0.5 * index / len(resolutions), f"Trying resolution {resolution:g}")
            candidates.append(self.optimize_at(resolution))
            best = get_shortest(candidates)
            if best.fit.description_length < 0 and (
                resolution >= max(best.resolution, 1) * 2**_OCTAVES_PAST_BEST
            ):
                break
        return candidates

    def optimize_at(self, resolution: float) -> Candidate:
        rounds = 2 if self.network.n_edges <= _SMALL_EDGE_COUNT else 1
        labels = self.optimizer.maximize_modularity(resolution, rounds)
        return self._build_candidate(resolution, labels)

    def select_best(self, candidates: list[Candidate]) -> Candidate:
        """Refine the most promising of `candidates` by belief propagation; return the best result.

        If no partition compresses the network, the description length favors nearly trivial ones.
        Modularity then decides among the refined partitions (Zhang and Moore, 2014).
        """
        start = get_shortest(candidates)
        if start.fit.description_length >= 0:
            start = get_at_resolution(candidates, 1) or start
        refined_candidates = list(
            self._iter_refined_if_large(start)
            if self.is_large
            else self._iter_refined_candidates(candidates, start.resolution)
        )
        best = get_shortest([start, *refined_candidates])
        if best.fit.description_length < 0:
            return best
        best = max(refined_candidates, key=self.compute_modularity, default=start)
        is_collapsed = self.compute_modularity(best) < self.compute_modularity(start) / 2
        return start if is_collapsed else best

    def _iter_refined_candidates(
        self, candidates: list[Candidate], resolution: float
    ) -> Iterator[Candidate]:
        """Start from ever finer levels: belief propagation dissolves communities but adds none."""
        min_length, failure_count = math.inf, 0
        while failure_count < 2 and (start := get_at_resolution(candidates, resolution)):
            refined = self._propagate_beliefs(start, _MAX_SWEEPS)
            yield refined
            failure_count += refined.fit.description_length >= min_length
            min_length = min(min_length, refined.fit.description_length)
            resolution *= 2

    def _iter_refined_if_large(self, start: Candidate) -> Iterator[Candidate]:
        """Move single nodes, then propagate beliefs if many have most edges outside."""
        level = apply_resolution(self.optimizer.level, start.resolution)
        labels = relabel_by_max_member(start.partition.labels)
        previous_labels = labels.copy()
        move_nodes(level, labels, progress_fraction=0.5)
        if np.mean(labels != previous_labels) > _MAX_MOVED_FRACTION:
            labels = optimize_partition(level, labels, progress_fraction=0.6)
        else:
            labels = self._split_disconnected(labels)
        yield (candidate := self._build_candidate(start.resolution, labels))
        edge_counts = self.model.edge_counts
        internal_strengths = compute_internal_strengths(edge_counts, labels)
        if (
            np.mean(2 * internal_strengths < edge_counts.compute_strengths())
            > _MAX_AMBIGUOUS_FRACTION
        ):
            yield self._propagate_beliefs(candidate, _MAX_SWEEPS_IF_LARGE)

    def _propagate_beliefs(self, start: Candidate, max_sweeps: int) -> Candidate:
        labels = assign_by_posterior(
            self.model.edge_counts,
            start.partition.labels,
            start.fit.mixing,
            self.optimizer.level.node_order,
            max_sweeps,
        )
        return self._build_candidate(start.resolution, self._split_disconnected(labels))

    def _iter_nested_candidates(self, resolutions: list[float]) -> Iterator[Candidate]:
        """Yield from fine to coarse. Each level merges the communities of the previous one."""
        level, base_resolution = self.optimizer.level, math.sqrt(resolutions[-1])
        labels = self.optimizer.initialize_labels(base_resolution)
        move_nodes(apply_resolution(level, base_resolution), labels, progress_fraction=0.2)
        labels = merged_labels = np.unique(labels, return_inverse=True)[1].astype(np.uint32)
        candidate = None
        # Levels above the base resolution cost most and differ least, so take one in three.
        fine_resolutions = [value for value in resolutions[::-3] if value > base_resolution]
        coarse_resolutions = [value for value in resolutions[::-1] if value <= base_resolution]
        for resolution in fine_resolutions + coarse_resolutions:
            n_aggregates = int(merged_labels.max()) + 1
            if n_aggregates < len(merged_labels):
                level = aggregate_level(level, merged_labels, n_aggregates)
            merged_labels = optimize_partition(
                apply_resolution(level, resolution), np.arange(n_aggregates, dtype=np.uint32), 0.4
            )
            labels = merged_labels[labels]
            if candidate is None or merged_labels.max() + 1 < n_aggregates:
                candidate = self._build_candidate(resolution, labels)
            yield candidate._replace(resolution=resolution)

    def _split_disconnected(self, labels: IntArray) -> IntArray:
        sources, targets, _ = self.network.edges
        is_internal = labels[sources] == labels[targets]
        return label_components(sources[is_internal], targets[is_internal], len(labels))

    def _build_candidate(self, resolution: float, labels: IntArray) -> Candidate:
        partition = Partition.from_labels(labels)
        return Candidate(resolution, partition, self.model.fit_partition(partition.labels))

    def compute_modularity(self, candidate: Candidate) -> float:
        return round(compute_modularity(self.network, candidate.partition), 9)


def get_shortest(candidates: list[Candidate]) -> Candidate:
    """Return the candidate with the shortest description; on a tie, the nearest to resolution 1."""
    return min(
        candidates,
        key=lambda entry: (entry.fit.description_length, abs(math.log(entry.resolution))),
    )


def get_at_resolution(candidates: list[Candidate], resolution: float) -> Candidate | None:
    """Return the candidate at `resolution`, allowing for the rounding of listed resolutions."""
    matches = (entry for entry in candidates if abs(entry.resolution / resolution - 1) < 0.1)
    return next(matches, None)
