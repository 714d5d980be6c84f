"""What all figures share: size, colours, legends, and turning one into bytes."""

import io
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from threading import RLock
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator, PercentFormatter

WIDTH, DOUBLE_WIDTH = 3.3, 6.8
"""Inches: one column of a paper, and both."""
DOTS_AN_INCH = 280
TEXT, SMALLEST_TEXT = 7.5, 5.0
"""Points."""
LETTER = TEXT / 120
"""Inches across."""
LEGEND_LETTERS = 54
INK, FAINT, BLANK = "#1c2430", "#d9dde3", "#f1f2f4"
# Okabe and Ito's colours for colour-blind readers, with grey for their yellow, which is faint on white.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000", "#8a8a8a")
SCORE_COLOURS = LinearSegmentedColormap.from_list("score", ["#fde27a", "#8fd0b8", "#2f80b9", "#142f78"])
"""Darker is better, in grey print too."""
MARKERS = "osD^vPX*<"
SPLIT_LOOKS: dict[str, dict[str, Any]] = {
    "seen": {"color": COLOURS[0], "marker": "o"},
    "novel": {"color": COLOURS[5], "marker": "D", "markerfacecolor": "white"},
    "new_level": {"color": COLOURS[2], "marker": "^"},
    "overall": {"color": INK, "marker": "s"},
}
STYLE = {
    "font.size": TEXT,
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "text.color": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8b93a0",
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "legend.columnspacing": 1.2,
    "lines.markersize": 4,
    "lines.linewidth": 1.1,
    "pdf.fonttype": 42,  # journals refuse Type 3
}
_one_thread_draws = RLock()  # matplotlib's settings and fonts are global


class Cell(NamedTuple):
    name: str
    label: str
    box: Sequence[float]
    """Left, top, width and height, as shares of the figure."""


class Chart(NamedTuple):
    name: str
    """Of its files."""
    title: str
    caption: str
    figure: Figure
    cells: Callable[[], list[Cell]] = list
    """Parts that may lead elsewhere. Call it once the figure is rendered."""


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and render inside this, and the user's own matplotlib settings play no part."""
    with _one_thread_draws, matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # the page's text has the name whole
        yield


def canvas(height: float, width: float = WIDTH) -> tuple[Figure, Axes]:
    """It has no title: the page, or a paper's caption, gives that."""
    figure = Figure(figsize=(width, height), dpi=DOTS_AN_INCH, layout="constrained")
    return figure, figure.add_subplot()


def look(index: int) -> dict[str, Any]:
    """A policy's colour and marker. The two cycles differ in length, so that no two policies share both."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def score_axis(axis: Axis) -> None:
    """From 0 to 100%, with room for a marker at either end."""
    axis.axes.set(**{f"{axis.axis_name}lim": (-0.04, 1.04)})  # type: ignore[attr-defined]
    axis.set_major_locator(MultipleLocator(0.25))
    axis.set_major_formatter(PercentFormatter(1, decimals=0))
    axis.grid(True)


def score_bar(figure: Figure, axes: Axes) -> None:
    """The key to SCORE_COLOURS, beside `axes`."""
    scale = ScalarMappable(Normalize(0, 1), SCORE_COLOURS)
    figure.colorbar(
        scale, cax=axes.inset_axes((1.03, 0, 0.035, 1)), format=PercentFormatter(1), ticks=[0, 0.5, 1]
    )


def ink_on(score: float) -> str:
    """The colour of text that can be read on this score's."""
    return "white" if score > 0.58 else INK


def legend_below(figure: Figure, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    """In as many columns as fit. The figure grows by the legend's height."""
    labels = [shortened(label, 44) for label in labels]
    lengths = sorted((len(label) + 7 for label in labels), reverse=True)
    columns = max(1, sum(total <= LEGEND_LETTERS for total in accumulate(lengths)))
    figure.set_figheight(figure.get_figheight() + 0.155 * -(-len(labels) // columns) + 0.08)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)


def shortened(text: str, most: int) -> str:
    """Cut in the middle, as names of one family tend to differ at their ends."""
    text = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    return text if len(text) <= most else f"{text[: (most - 1) // 2]}…{text[-(most // 2) :]}"


def wrapped(name: str) -> str:
    """For a row's label."""
    return textwrap.fill(shortened(name, 36), 18)


def file_name(kind: str, number: int, name: str) -> str:
    """The number keeps apart names that differ only in what a file's name cannot hold."""
    return "-".join([kind, str(number), *re.findall(r"[a-z0-9]+", name.lower()[:40])])


def render(figure: Figure, title: str) -> dict[str, bytes]:
    """PNG and PDF, by suffix, with the title in their metadata. A figure always gives the same bytes."""
    figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
    figure.set_layout_engine(None)  # or each format would lay it out, and draw it, once more
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png", metadata={"Title": title})
    figure.savefig(pdf, format="pdf", metadata={"Title": title, "CreationDate": None})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}
