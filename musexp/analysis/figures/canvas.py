"""What all figures share: their style, panels, legends and files."""

import io
import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from musexp.analysis.notation import one_line
from musexp.analysis.rows import NO_MEMORY, Row, Scores, mark_notes
from musexp.core.errors import MusexpError

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
"""Okabe and Ito's, less the yellow. Markers differ too, for print in grey."""
GREY = "#707070"
ACCURACY = "Accuracy (%)"
PAGE = 6.75
"""The width of a paper's text, in inches."""

_MARKERS = "osD^vP"
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.linewidth": 0.6,
    "grid.color": "#E8E8E8",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
}
styled = matplotlib.style.context(["default", _STYLE])
"""Decorates a function that draws, so that the user's own matplotlib settings neither matter nor change."""


class NothingToDraw(MusexpError):
    """The runs do not hold what this figure shows."""


@dataclass
class Canvas:
    """A grid of panels with one legend, in which a label keeps its look from panel to panel."""

    figure: Figure
    panels: list[Axes]
    _looks: dict[str, dict[str, Any]] = field(default_factory=dict)
    _legend: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls, titles: Sequence[str], x: str, y: str, *, width: float = 3.3, height: float = 2.3, margin: float = 0
    ) -> "Canvas":
        """`width` and `height` are one panel's, and `margin` is room for long labels on the left."""
        most = max(1, int((PAGE - margin) / width))
        rows = math.ceil(len(titles) / most)
        columns = math.ceil(len(titles) / rows)
        figure = Figure(figsize=(margin + columns * width, rows * height), dpi=150, layout="constrained")
        panels = [figure.add_subplot(rows, columns, place + 1) for place in range(len(titles))]
        for place, (panel, title) in enumerate(zip(panels, titles, strict=True)):
            lines = title.split(" · ") if len(title) > 15 * width else [title]
            panel.set_title("\n".join(plain(line, int(17 * width)) for line in lines))
            panel.set_xlabel(plain(x) if place + columns >= len(panels) else "")
            panel.set_ylabel("" if place % columns else plain(y))
            # Ticks are made when a figure is shown, which may be outside the style.
            panel.tick_params(labelsize=7.5, width=0.6, length=2.5, grid_color="#E8E8E8", grid_linewidth=0.6)
        return cls(figure, panels)

    def look(self, label: str) -> dict[str, Any]:
        """No memory is always grey."""
        if label == NO_MEMORY:
            return {"color": GREY, "marker": "o"}
        number = len(self._looks)
        fresh = {"color": COLOURS[number % len(COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}
        return self._looks.setdefault(label, fresh)

    def name(self, label: str, artist: Any) -> None:
        self._legend.setdefault(label, artist)

    def curve(self, panel: Axes, label: str, points: Mapping[float, Scores], shade: float, **style: Any) -> None:
        """Accuracy along a line, in the band of its intervals."""
        xs = sorted(points)
        accuracies, lows, highs = zip(*(in_percent(points[x]) for x in xs), strict=True)
        (line,) = panel.plot(xs, accuracies, **{**self.look(label), **style})
        panel.fill_between(xs, lows, highs, color=line.get_color(), alpha=shade, linewidth=0)
        panel.grid(axis="y")
        self.name(label, line)

    def finish(self, rows: Iterable[Row] = (), note: str = "") -> Figure:
        """Adds the legend above, and below it `note` and the meaning of the rows' marks. The figure grows to fit."""
        width, height = self.figure.get_size_inches()
        if self._legend:
            labels = [plain(label, int(16 * width) - 6) for label in self._legend]
            longest = max(len(line) for label in labels for line in label.split("\n"))
            lines = math.ceil(len(labels) / max(1, int(14 * width / (longest + 7))))
            columns = math.ceil(len(labels) / lines)
            self.figure.legend(self._legend.values(), labels, loc="outside upper center", ncols=columns)
            height += 0.17 * (lines + sum(label.count("\n") for label in labels))
        if footnote := plain(" ".join([note, *mark_notes(rows)]).strip(), int(19 * width)):
            self.figure.supxlabel(footnote, fontsize=6.5, color="#505050")
            height += 0.12 * (1 + footnote.count("\n"))
        self.figure.set_size_inches(width, height)
        return self.figure


def in_percent(scores: Scores) -> tuple[float, float, float]:
    """The accuracy and the ends of its interval. Where nothing was answered they are NaN, which is not drawn."""
    if scores.accuracy is None or scores.interval is None:
        return math.nan, math.nan, math.nan
    return 100 * scores.accuracy, 100 * scores.interval[0], 100 * scores.interval[1]


def plain(text: str, width: int = 120) -> str:
    """Wrapped, and never read as a formula."""
    text = re.sub(r" (?=[†‡§]+$)", "\N{NO-BREAK SPACE}", one_line(text))
    return textwrap.fill(text, width, break_on_hyphens=False).replace("$", r"\$")


@styled
def render(figure: Figure, file_type: str) -> bytes:
    """A `pdf` or `png` file that holds no date, so that it is the same every time."""
    file = io.BytesIO()
    figure.savefig(file, format=file_type, dpi=300, metadata={"CreationDate": None} if file_type == "pdf" else None)
    return file.getvalue()
