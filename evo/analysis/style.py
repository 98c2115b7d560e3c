"""The look that all figures share. Nothing here touches pyplot or its global settings."""

import io
import math
import textwrap
import threading
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from evo.store.file_kinds import PLOT, mark
from evo.store.files import write_bytes
from evo.store.outputs import require_replaceable
from games.core.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#6A3D9A", "#8C6D31")
"""The first six are Okabe and Ito's, which colour-blind readers can tell apart."""
SUFFIXES = (".png", ".svg", ".pdf")
INK = "#333333"
_TRUETYPE = 42  # The kind of embedded font that journals ask for.
_SMALLEST_FONT_SCALE = 0.7  # Tick labels are then 6.3 points.
_FLATTEST = 0.6  # Panels keep this share of their height, for their labels need room.
_TITLE_CHARACTERS_PER_INCH = 15

drawing = threading.RLock()
"""Held while a figure is made: Matplotlib is not safe in several threads at once."""


def new_figure(
    rows: int, columns: int, width: float, height: float
) -> tuple["Figure", list["Axes"]]:
    """Return a figure, and its panels in reading order. Sizes are inches for one panel."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#E6E6E6", linewidth=0.6)
        axes.set_axisbelow(True)
        axes.tick_params(labelsize=9, color=INK)
    return figure, panels


def new_grid(
    count: int, columns: int, width: float, height: float
) -> tuple["Figure", list["Axes"]]:
    """Return a figure with `count` panels, in rows of `columns`. The last row may have a gap."""
    figure, panels = new_figure(max(math.ceil(count / columns), 1), columns, width, height)
    for axes in panels[count:]:
        axes.remove()
    return figure, panels[:count]


def fit_to_width(figure: "Figure", width: float | None) -> float:
    """Make a figure so many inches wide, with text that suits a page. Return the text's scale.

    Text shrinks far less than the panels do, so that it can be read when printed at that width.
    """
    from matplotlib.text import Text

    if width is None:
        return 1
    usual_width, usual_height = figure.get_size_inches()
    shrink = width / usual_width
    scale = min(max(math.sqrt(shrink), _SMALLEST_FONT_SCALE), max(shrink, 1))
    figure.set_size_inches(width, usual_height * max(shrink, _FLATTEST))
    for text in figure.findobj(Text):
        text.set_fontsize(float(text.get_fontsize()) * scale)
    for axes in figure.axes:
        axes.tick_params(labelsize=9 * scale, length=3.5 * scale, pad=3.5 * scale)
        for line in axes.lines:
            line.set(
                linewidth=line.get_linewidth() * scale, markersize=line.get_markersize() * scale
            )
        room = width * axes.get_position().width / scale
        lines = axes.get_title().splitlines()
        characters = max(int(room * _TITLE_CHARACTERS_PER_INCH), 1)
        axes.title.set_text(
            "\n".join(textwrap.fill(line, characters, break_long_words=False) for line in lines)
        )
    return scale


def literal(text: str) -> str:
    """Return a user's text in a form that Matplotlib shows as it is.

    Matplotlib reads text between dollar signs as mathematics, and leaves a label that starts with
    an underscore out of the legend.
    """
    if text.startswith("_"):
        text = "\N{ZERO WIDTH SPACE}" + text
    return text.replace("$", r"\$")


def require_picture(path: Path) -> None:
    """Raise InputError unless a plot may be saved at `path`."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"out={path} must end in one of {', '.join(SUFFIXES)}.")
    require_replaceable(path, PLOT)


def to_bytes(figure: "Figure", suffix: str, dpi: int = 200, command: str = "plot") -> bytes:
    """Return the content of a file with this suffix, marked as written by `command`."""
    import matplotlib

    file = io.BytesIO()
    metadata = {"Subject" if suffix.lower() == ".pdf" else "Description": mark(command)}
    with drawing, matplotlib.rc_context({"pdf.fonttype": _TRUETYPE}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A user's label, in any script.
        figure.savefig(file, format=suffix[1:].lower(), dpi=dpi, metadata=metadata)
    return file.getvalue()


def save_figure(figure: "Figure", path: Path, command: str = "plot") -> None:
    """Write a figure in the format of the path's suffix, marked as written by `command`."""
    write_bytes(path, to_bytes(figure, path.suffix, command=command))
