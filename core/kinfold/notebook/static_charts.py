"""Draw the lines, bars, markers and text of a Plotly chart with matplotlib, without a browser."""

import re
from html import unescape
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle
from matplotlib.ticker import MaxNLocator
from plotly import graph_objects as go

from kinfold.model import FloatArray
from kinfold.visualization.static.page import render_drawing
from kinfold.visualization.static.text import Typesetter

_WIDTH = 860  # in points, which stand for Plotly's pixels
_FONT_SIZE, _LINE_HEIGHT = 11, 17
_GRID_COLOR = "#e6eaf0"
_DASHES = {"dot": ":", "dash": "--"}
_MARKERS = {
    "circle": "o", "triangle-up": "^", "triangle-down": "v", "diamond": "D", "star": "*", "x": "X",
    "square": "s",
}  # fmt: skip


class Scale(NamedTuple):
    """A linear map from an axis's data range to page coordinates."""

    axis: Any
    limits: tuple[float, float]
    extent: tuple[float, float]

    def map_values(self, values: Any) -> FloatArray:
        fractions = (np.array(values, float) - self.limits[0]) / np.diff(self.limits)[0]
        return self.extent[0] + fractions * np.diff(self.extent)[0]

    def list_ticks(self) -> list[tuple[float, str]]:
        values, labels = self.axis.tickvals, self.axis.ticktext
        if values is None:
            locator = MaxNLocator(7, steps=[1, 2, 5, 10], integer=self.axis.dtick == 1)
            values = locator.tick_values(*self.limits)
        labels = [f"{round(value, 9):g}" for value in values] if labels is None else labels
        low, high = sorted(self.limits)
        ticks = zip(values, labels, strict=True)
        return [
            (float(self.map_values(x)), _to_text(label)) for x, label in ticks if low <= x <= high
        ]


def render_chart(chart: go.Figure, suffix: str, dpi: int) -> bytes:
    return render_drawing(lambda: ChartPainter(chart).draw_chart(), suffix, dpi)


class ChartPainter:
    def __init__(self, chart: go.Figure) -> None:
        self.layout, self.height = chart.layout, chart.layout.height or 450
        self.traces = [trace for trace in chart.data if trace.visible in (None, True)]
        self.figure = Figure((_WIDTH / 72, self.height / 72))
        self.axes = self.figure.add_axes((0, 0, 1, 1), xlim=(0, _WIDTH), ylim=(self.height, 0))
        self.axes.set_axis_off()
        self.typesetter = Typesetter(self.axes, _FONT_SIZE)
        self.scales: dict[str, Scale] = {}
        self.stack_ends: dict[float, float] = {}

    def draw_chart(self) -> Figure:
        top = 6.0
        if title := self.layout.title.text:
            self.typesetter.draw_text(8, top + 8, _to_text(title), scale=1.15)
            top += _LINE_HEIGHT + 4
        self._build_scales(self._draw_legend(top) + 8)
        for name, scale in self.scales.items():
            if scale.axis.visible is not False:
                self._draw_axis(name, scale)
        for trace in self.traces:
            x_scale, y_scale = self.scales[trace.xaxis or "x"], self.scales[trace.yaxis or "y"]
            draw = self._draw_bars if trace.type == "bar" else self._draw_scatter
            draw(trace, x_scale, y_scale)
        for shape in self.layout.shapes:
            x = self._map_reference(shape.xref or "x", [shape.x0, shape.x1], "x")
            self._draw_line(
                x, self._map_reference(shape.yref or "y", [shape.y0, shape.y1], "y"), shape.line
            )
        for note in self.layout.annotations:
            self.typesetter.draw_text(
                float(self._map_reference(note.xref or "x", note.x, "x")) + (note.xshift or 0),
                float(self._map_reference(note.yref or "y", note.y, "y")) - (note.yshift or 0),
                _to_text(note.text),
                align=note.xanchor or "center",
            )
        return self.figure

    def _draw_legend(self, top: float) -> float:
        """Return the bottom of the legend."""
        entries = [trace for trace in self.traces if trace.name and trace.showlegend is not False]
        entries = [trace for trace in entries if len(trace.x)]
        if self.layout.showlegend is False or not entries:
            return top
        x = 12.0
        for trace in entries:
            width = 30 + self.typesetter.measure_width(name := _to_text(trace.name))
            if x + width > _WIDTH:
                x, top = 12, top + _LINE_HEIGHT
            if trace.type == "bar":
                self.axes.scatter(x, top + 8, 70, _to_color(trace.marker.color), marker="s")
            elif trace.mode == "lines":
                self._draw_line(np.array([x - 8, x + 8]), np.full(2, top + 8), trace.line)
            else:
                self._draw_markers(np.array([x]), np.array([top + 8]), trace.marker)
            self.typesetter.draw_text(x + 10, top + 8, name)
            x += width
        return top + _LINE_HEIGHT

    def _build_scales(self, top: float) -> None:
        y_axis, left, right = self.layout.yaxis, 58.0, _WIDTH - 42.0
        if y_axis.side == "right":
            widths = [self.typesetter.measure_width(_to_text(text)) for text in y_axis.ticktext]
            left, right = 14, _WIDTH - 14 - max(widths)
        elif y_axis.visible is False:
            left, right = 14, _WIDTH - 8
        self.extents = {"x": (left, right), "y": (self.height - 46.0, top)}
        for side, (start, stop) in self.extents.items():
            for name in {trace[f"{side}axis"] or side for trace in self.traces}:
                axis = self.layout[f"{side}axis{name[1:]}"]
                extent = start + np.array(axis.domain or (0, 1)) * (stop - start)
                self.scales[name] = Scale(axis, axis.range or self._fit_range(name), tuple(extent))

    def _fit_range(self, name: str) -> tuple[float, float]:
        side = name[0]
        values = [trace[side] for trace in self.traces if (trace[f"{side}axis"] or side) == name]
        numbers = np.append(np.concatenate(values).astype(float), 0)
        low, high = np.nanmin(numbers), np.nanmax(numbers)
        margin = 0.05 * (high - low) or 1
        return low - margin, high + margin

    def _map_reference(self, reference: str, values: Any, side: str) -> FloatArray:
        name, _, is_domain = reference.partition(" ")
        if name != "paper" and not is_domain:
            return self.scales[name].map_values(values)
        extent = self.extents[side] if name == "paper" else self.scales[name].extent
        return Scale(None, (0, 1), extent).map_values(values)

    def _draw_axis(self, name: str, scale: Scale) -> None:
        is_x, draw_text = name[0] == "x", self.typesetter.draw_text
        other_side = "y" if is_x else "x"
        start, stop = self.scales.get(other_side + name[1:], self.scales[other_side]).extent
        for position, label in scale.list_ticks():
            if scale.axis.showgrid if is_x else scale.axis.showgrid is not False:
                line = ([position, position], [start, stop])
                self.axes.plot(*line[:: 1 if is_x else -1], color=_GRID_COLOR, lw=0.8, zorder=0)
            if is_x:
                draw_text(position, start + 11, label, align="center")
            elif scale.axis.side == "right":
                draw_text(self.extents["x"][1] + 5, position, label)
            else:
                draw_text(start - 5, position, label, align="right")
        if title := _to_text(scale.axis.title.text or ""):
            center = float(np.mean(scale.extent))
            x, y = (center, start + 32) if is_x else (start - 42, center)
            draw_text(x, y, title, scale=1.1, align="center")
            self.axes.texts[-1].set(rotation=0 if is_x else 90, rotation_mode="anchor")

    def _draw_bars(self, trace: Any, x_scale: Scale, y_scale: Scale) -> None:
        is_horizontal = trace.orientation == "h"
        lengths, centers = (trace.x, trace.y) if is_horizontal else (trace.y, trace.x)
        centers = np.arange(len(lengths)) if centers is None else np.array(centers, float)
        starts = np.zeros(len(lengths)) if trace.base is None else np.array(trace.base, float)
        if self.layout.barmode == "stack":
            starts = np.array([self.stack_ends.get(float(center), 0.0) for center in centers])
            self.stack_ends.update(zip(centers, starts + lengths, strict=True))
        half_width = (trace.width or 0.8) / 2
        across, along = [centers - half_width, centers + half_width], [starts, starts + lengths]
        xs, ys = (along, across) if is_horizontal else (across, along)
        colors = np.broadcast_to(np.array(trace.marker.color, object), len(lengths))
        boxes = zip(*x_scale.map_values(xs), *y_scale.map_values(ys), colors, strict=True)
        line_width = trace.marker.line.width or 0
        for x0, x1, y0, y1, color in boxes:
            bar = Rectangle((x0, y0), x1 - x0, y1 - y0, color=_to_color(color), lw=line_width)
            self.axes.add_artist(bar).set_zorder(3)

    def _draw_scatter(self, trace: Any, x_scale: Scale, y_scale: Scale) -> None:
        x, y, mode = x_scale.map_values(trace.x), y_scale.map_values(trace.y), trace.mode or "lines"
        if trace.fill == "toself":
            for points in np.split(np.column_stack([x, y]), np.flatnonzero(np.isnan(x))):
                if len(points := points[~np.isnan(points[:, 0])]):
                    self.axes.add_artist(Polygon(points, color=_to_color(trace.fillcolor), lw=0))
        if "lines" in mode:
            self._draw_line(x, np.clip(y, min(y_scale.extent), max(y_scale.extent)), trace.line)
        if "markers" in mode:
            self._draw_markers(x, y, trace.marker)
        if "text" in mode:
            for index, text in enumerate(trace.text):
                align = "left" if "right" in trace.textposition[index] else "right"
                self.typesetter.draw_text(
                    x[index], y[index], _to_text(text), scale=0.8, align=align
                )

    def _draw_line(self, x: FloatArray, y: FloatArray, line: Any) -> None:
        style = _DASHES.get(line.dash, "-")
        self.axes.plot(x, y, color=_to_color(line.color), lw=line.width or 1, ls=style, zorder=4)

    def _draw_markers(self, x: FloatArray, y: FloatArray, marker: Any) -> None:
        symbol = marker.symbol or "circle"
        colors = [_to_color(color) for color in np.atleast_1d(marker.color)]
        self.axes.scatter(
            x,
            y,
            np.square(6 if marker.size is None else marker.size) * 0.7,
            marker=_MARKERS.get(symbol.removesuffix("-open"), "o"),
            facecolors="none" if symbol.endswith("-open") else colors,
            edgecolors=[_to_color(marker.line.color)] if marker.line.color else colors,
            linewidths=marker.line.width or 0,
            alpha=marker.opacity,
            zorder=5,
        )


def _to_text(html: object) -> str:
    """Undo `escape_text`. Any remaining tag is the chart's own, since users' text is escaped."""
    return unescape(re.sub(r"<[^>]*>", "", str(html)))


def _to_color(color: str | None) -> Any:
    if match := re.fullmatch(r"rgba\((.*)\)", color or ""):
        return tuple(np.array(match[1].split(","), float) / [255, 255, 255, 1])
    return str(color or "gray")
