"""A training's losses, as `losses.csv` and `losses.png`."""

from pathlib import Path

from evo.analysis.style import COLOURS, drawing, new_figure, save_figure
from evo.imitation.fitting import Epoch
from evo.store import files
from evo.store.history import to_csv


def save_losses(folder: Path, epochs: list[Epoch], best: Epoch) -> None:
    """Write every epoch's losses to `folder`, as a table and as a figure that marks `best`."""
    from matplotlib.ticker import MaxNLocator

    files.write_text(folder / "losses.csv", to_csv(Epoch._fields, epochs))
    numbers, training, held_out = zip(*epochs, strict=True)
    with drawing:
        figure, (axes,) = new_figure(rows=1, columns=1, width=6.0, height=3.8)
        axes.plot(numbers, training, color=COLOURS[0], label="training, with dropout")
        axes.plot(numbers, held_out, color=COLOURS[1], linestyle="--", label="held-out games")
        axes.plot(
            best.epoch, best.held_out_loss, "o", color=COLOURS[1], label="the net that is kept"
        )
        axes.set(xlabel="epoch", ylabel="mean squared error", yscale="log")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend(frameon=False)
    save_figure(figure, folder / "losses.png", "imitate")
