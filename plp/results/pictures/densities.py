"""Plots of the distributions of measured values."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from plp.results.distribution import Distribution
from plp.results.pictures.charts import Plot
from plp.results.pictures.picture import (
    ACCENT,
    BLUE,
    INK,
    LINE,
    MUTED,
    PALE_BLUE,
    checked_limit,
    label_of,
)

_ROW_INCHES = 1.5
_SHOWN_SHARES = np.array([0.0005, 0.9995])
_MOST_PANELS, _MOST_STEMS, _BINS, _PLACES = 100, 200, 60, 500


def density_plot(distributions: Sequence[Distribution], limit: int) -> "DensityPlot":
    shown, count = distributions[: min(checked_limit(limit), _MOST_PANELS)], len(distributions)
    return DensityPlot(shown, f"The first {len(shown)} of {count:,}." if len(shown) < count else "")


class DensityPlot(Plot):
    """A panel for each value. Point masses are stems, on a scale of their own."""

    def __init__(self, distributions: Sequence[Distribution], caption: str) -> None:
        self.distributions = distributions
        self.caption = caption

    def __repr__(self) -> str:
        return f"<Picture of {len(self.distributions)} distributions>"

    def paint(self, figure: Any) -> None:
        count = len(self.distributions)
        figure.set_size_inches(5.2, _ROW_INCHES * count)
        panels = figure.subplots(count, squeeze=False, gridspec_kw={"hspace": 0.8})[:, 0]
        for axes, distribution in zip(panels, self.distributions, strict=True):
            with np.errstate(all="ignore"):
                _paint(axes, distribution)
        panels[-1].set_xlabel(self.caption, color=MUTED, fontsize=8)


def _paint(axes: Any, shown: Distribution) -> None:
    low, high = shown.quantiles(_SHOWN_SHARES)
    margin = 0.05 * (high - low) or 1.0
    places = np.linspace(low - margin, high + margin, _PLACES)
    smooth = [each for each in shown.portions if not each[1].is_whole]
    density = sum((weight * portion.density(places) for weight, portion in smooth), 0 * places)
    stems, masses = _point_masses(shown, low, high)
    if len(stems) > _MOST_STEMS:
        counts, edges = np.histogram(stems, _BINS, (places[0], places[-1]), weights=masses)
        density += (counts / np.diff(edges))[edges[1:-1].searchsorted(places)]
    elif len(stems):
        scale = axes.twinx()
        scale.vlines(stems, 0, masses, color=ACCENT, linewidth=2)
        scale.set(ylim=(0, None), frame_on=False)
        scale.tick_params(length=0, labelsize=8, labelcolor=ACCENT)
    axes.fill_between(places, density, color=PALE_BLUE)
    axes.plot(places, density, color=BLUE, linewidth=1.5)
    axes.set(xlim=(places[0], places[-1]), ylim=(0, None), yticks=[])
    axes.spines[["left", "top", "right"]].set_visible(False)
    axes.spines["bottom"].set_color(LINE)
    axes.tick_params(color=LINE, labelsize=8, labelcolor=MUTED)
    axes.set_title(label_of(shown.name), loc="left", color=INK, fontsize=10)
    figures = f"mean {shown.mean:.4g}, deviation {shown.deviation:.3g}"
    axes.set_title(figures, loc="right", color=MUTED, fontsize=8)


def _point_masses(shown: Distribution, low: float, high: float) -> tuple[Any, Any]:
    stems, masses = [shown.points], [shown.weights]
    for weight, portion in shown.portions:
        if portion.is_whole:
            ends = np.sort((np.array([low, high]) - portion.offset) / portion.slope)
            drawn = np.unique(np.linspace(ends[0], ends[1], 20 * _BINS).round())
            values = np.sort(portion.slope * drawn + portion.offset)
            edges = np.append(values[0] - abs(portion.slope) / 2, values)
            stems.append(values)
            masses.append(weight * np.diff(portion.tails(edges)[0]))
    places, at = np.unique(np.concatenate(stems), return_inverse=True)
    return places, np.bincount(at, np.concatenate(masses), len(places))
