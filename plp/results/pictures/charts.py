"""Bar charts of answers."""

import io
import warnings
from abc import abstractmethod
from collections.abc import Sequence
from heapq import nlargest
from typing import Any

from plp.errors import import_optional
from plp.results.figures import Figure, Figures
from plp.results.pictures import picture
from plp.results.pictures.picture import BLUE, INK, MUTED, Picture, checked_limit, label_of
from plp.watch import Watch

_MOST_BARS = 1000
_ROW_INCHES = 0.3
# Names stay text: not outlines, and not formulas between dollar signs.
_SETTINGS: dict[Any, object] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "text.usetex": False,
    "svg.hashsalt": "plp",
    "font.size": 10,
}


def bar_chart(rows: Sequence[tuple[Figures, int]], limit: int) -> "Chart":
    caption, count = "" if rows else "There are no answers.", len(rows)
    if count > min(checked_limit(limit), _MOST_BARS):
        most = min(limit, _MOST_BARS)
        rows = nlargest(most, rows, key=lambda row: row[0].figure_at(row[1]).least.log())
        caption = f"The {len(rows):,} likeliest of {count:,} answers."
    bars = [(label_of(table.text_at(at)), table.figure_at(at)) for table, at in rows]
    return Chart(bars, caption)


class Plot(Picture):
    """A picture that matplotlib draws."""

    @abstractmethod
    def paint(self, figure: Any) -> None: ...

    def _render(self, format: str, watch: Watch) -> bytes:
        import_optional("matplotlib", "drawing a chart")
        from matplotlib import rc_context
        from matplotlib.figure import Figure as Canvas

        drawn = io.BytesIO()
        with rc_context(_SETTINGS), warnings.catch_warnings():
            if format == "svg":  # Its reader supplies the fonts.
                warnings.filterwarnings("ignore", "Glyph .* missing")
            self.paint(figure := Canvas())
            undated = {"Date": None} if format == "svg" else {}
            figure.savefig(drawn, format=format, dpi=144, bbox_inches="tight", metadata=undated)
        return drawn.getvalue()


class Chart(Plot):
    """A bar goes up to each probability or lower bound, and a line spans each interval."""

    def __init__(self, bars: list[tuple[str, Figure]], caption: str) -> None:
        self.bars = bars
        self.caption = caption

    def __repr__(self) -> str:
        return f"<Picture of {len(self.bars)} bars>"

    def paint(self, figure: Any) -> None:
        rows = range(len(self.bars))
        figure.set_size_inches(3.6, _ROW_INCHES * max(len(rows), 1))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(max(len(rows), 1) - 0.5, -0.5))
        axes.barh(rows, 1, height=0.62, color=picture.PALE_BLUE)
        axes.barh(rows, [float(known.least) for _, known in self.bars], height=0.62, color=BLUE)
        for row, (name, known) in enumerate(self.bars):
            axes.text(-0.03, row, name, color=INK, ha="right", va="center")
            axes.text(1.03, row, known.text(4).replace("\t", " "), color=INK, va="center")
            if known.low is not None and known.high is not None:
                ends = [float(known.low), float(known.high)]
                axes.plot(ends, [row, row], "|-", color=picture.ACCENT, clip_on=False)
        axes.set(xticks=[0, 0.5, 1], xticklabels=["0", "0.5", "1"], yticks=[], frame_on=False)
        axes.tick_params(length=0, labelsize=8, labelcolor=MUTED)
        axes.set_xlabel(self.caption, color=MUTED, fontsize=8)
