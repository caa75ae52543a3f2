"""Packing of connected components into a rectangle with aspect ratio about 3:2."""

import numpy as np

from kinfold import progress
from kinfold.layouts.segments import Points, compute_segment_maxima
from kinfold.layouts.spacing import ASPECT_RATIO
from kinfold.model.arrays import BoolArray, FloatArray, IntArray
from kinfold.runtime.compilation import kernel

GAP = 20.0
MAX_CELLS = 250_000


def pack_components(points: Points, radii: FloatArray, segment_ids: IntArray) -> Points:
    """Pack the segments around the largest one, or in rows if no segment is clearly largest."""
    right, top, left, bottom = (
        compute_segment_maxima((points / direction).real + radii, segment_ids) + GAP / 2
        for direction in (1, 1j, -1, -1j)
    )
    points = points - ((right - left + 1j * (top - bottom)) / 2)[segment_ids]
    if len(right) == 1:
        return points
    extents = np.column_stack([right + left, top + bottom])
    areas = extents.prod(axis=1)
    cell_size = max(extents.min() / 2, np.sqrt(areas.sum() / (MAX_CELLS + 8 * len(areas)))) + 1e-6
    boxes = np.ceil(extents / cell_size).astype(np.int64)
    order = np.lexsort((-boxes[:, 0], -boxes.prod(axis=1)))
    has_dominant = areas[order[0]] > 1.5 * areas[order[1]]
    is_dominant = segment_ids == order[0]
    packing_order = order[1:] if has_dominant else order

    centers = np.zeros(len(areas), np.complex128)
    height = max(
        np.sqrt(boxes.prod(axis=1).sum() / ASPECT_RATIO), *(boxes.max(axis=0) / (ASPECT_RATIO, 1))
    )
    while True:
        progress.report(0.95, "Packing the components")
        shape = (int(height + 1), int(ASPECT_RATIO * height + 1))
        rows, columns = np.indices(shape)
        grid = cell_size * (columns - (shape[1] - 1) / 2 + 1j * (rows - (shape[0] - 1) / 2))
        if has_dominant:
            is_occupied = _compute_hull_mask(
                grid, points[is_dominant], radii[is_dominant] + GAP + cell_size
            )
            cell_order = np.argsort(
                ((grid.real / ASPECT_RATIO) ** 4 + grid.imag**4).ravel(), kind="stable"
            )
        else:
            is_occupied, cell_order = np.zeros(shape, np.bool_), np.arange(grid.size)
        corners = np.empty((len(packing_order), 2), np.int64)
        if _pack_boxes(
            boxes[packing_order],
            rows.ravel()[cell_order],
            columns.ravel()[cell_order],
            is_occupied,
            corners,
        ):
            box_centers = cell_size * (corners + (boxes[packing_order] - 1) / 2)
            centers[packing_order] = grid[0, 0] + box_centers[:, 0] + 1j * box_centers[:, 1]
            return points + centers[segment_ids]
        height *= 1.06


def _compute_hull_mask(grid: Points, points: Points, radii: FloatArray) -> BoolArray:
    """Return the mask of grid cells inside a convex polygon that encloses the disks."""
    is_inside = np.ones(grid.shape, np.bool_)
    for rotation in np.exp(2j * np.pi * np.arange(16) / 16):
        is_inside &= (grid * rotation).real < ((points * rotation).real + radii).max()
    return is_inside


@kernel
def _pack_boxes(
    boxes: IntArray, rows: IntArray, columns: IntArray, is_occupied: BoolArray, corners: IntArray
) -> bool:
    """Center each box on the first free candidate cell; return whether all boxes fit."""
    candidate = width = height = 0
    for box in range(len(boxes)):
        # Cells rejected for one box are also invalid for the next box of the same shape.
        if boxes[box, 0] != width or boxes[box, 1] != height:
            candidate, width, height = 0, boxes[box, 0], boxes[box, 1]
        while True:
            if candidate == len(rows):
                return False
            left, top = columns[candidate] - (width >> 1), rows[candidate] - (height >> 1)
            right, bottom = left + width, top + height
            is_free = (
                left >= 0
                and top >= 0
                and right <= is_occupied.shape[1]
                and bottom <= len(is_occupied)
            )
            is_free = is_free and not (
                is_occupied[rows[candidate], columns[candidate]]
                or is_occupied[bottom - 1, right - 1]
            )
            row = top
            while is_free and row < bottom:
                for column in range(left, right):
                    if is_occupied[row, column]:
                        is_free = False
                        break
                row += 1
            candidate += 1
            if is_free:
                break
        for row in range(top, bottom):
            for column in range(left, right):
                is_occupied[row, column] = True
        corners[box, 0], corners[box, 1] = left, top
    return True
