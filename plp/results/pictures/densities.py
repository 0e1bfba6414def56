"""Plots of the distributions of measured values."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from plp.results.pictures import picture
from plp.results.pictures.charts import Plot
from plp.results.pictures.picture import ACCENT, BLUE, MUTED, checked_limit, label_of

_ROW_INCHES = 1.5
_MOST_PANELS = 100


class Silhouette(NamedTuple):
    """The `density` at some `places`, and the point `masses` at the `stems`."""

    name: str
    remark: str
    places: Any
    density: Any
    stems: Any
    masses: Any


class DensityPlot(Plot):
    """A panel for each value. Point masses are stems, on a scale of their own."""

    def __init__(self, silhouettes: Sequence[Callable[[], Silhouette]], limit: int) -> None:
        self.shown = [each() for each in silhouettes[: min(checked_limit(limit), _MOST_PANELS)]]
        count = len(silhouettes)
        self.caption = (
            f"The first {len(self.shown)} of {count:,}." if len(self.shown) < count else ""
        )

    def __repr__(self) -> str:
        return f"<Picture of {len(self.shown)} distributions>"

    def paint(self, figure: Any) -> None:
        figure.set_size_inches(5.2, _ROW_INCHES * len(self.shown))
        panels = figure.subplots(len(self.shown), squeeze=False, gridspec_kw={"hspace": 0.8})[:, 0]
        for axes, shown in zip(panels, self.shown, strict=True):
            _paint(axes, shown)
        panels[-1].set_xlabel(self.caption, color=MUTED, fontsize=8)


def _paint(axes: Any, shown: Silhouette) -> None:
    if len(shown.stems):
        scale = axes.twinx()
        scale.vlines(shown.stems, 0, shown.masses, color=ACCENT, linewidth=2)
        scale.set(ylim=(0, None), frame_on=False)
        scale.tick_params(length=0, labelsize=8, labelcolor=ACCENT)
    if shown.density.any():
        axes.fill_between(shown.places, shown.density, color=picture.PALE_BLUE)
        axes.plot(shown.places, shown.density, color=BLUE, linewidth=1.5)
    axes.set(xlim=(shown.places[0], shown.places[-1]), ylim=(0, None), yticks=[])
    axes.spines[["left", "top", "right"]].set_visible(False)
    axes.spines["bottom"].set_color(picture.LINE)
    axes.tick_params(color=picture.LINE, labelsize=8, labelcolor=MUTED)
    axes.set_title(label_of(shown.name), loc="left", color=picture.INK, fontsize=10)
    axes.set_title(shown.remark, loc="right", color=MUTED, fontsize=8)
