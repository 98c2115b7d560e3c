"""Plot and compare runs, sweeps and evaluated agents, finished or not.

python -m evo.plot runs/first
python -m evo.plot runs/study runs/baselines baseline=squared
python -m evo.plot runs/study metric=score,turn_bias x=steps out=figure.pdf
python -m evo.plot runs/study metric=diagnostics
python -m evo.plot runs/study width=3.3 "labels=[squared:Squared]" out=figure.pdf table=results.tex
"""

import logging
from pathlib import Path
from typing import Literal

from evo import command
from evo.analysis.comparison import compare
from evo.analysis.curves import FITNESS_COLUMNS, draw_comparison, find_metric, tested_metrics
from evo.analysis.groups import find_results, settings_of
from evo.analysis.labels import relabelled
from evo.analysis.panels import find_panel_key
from evo.analysis.paper_table import paper_table, require_table
from evo.analysis.report import Report, make_report
from evo.analysis.style import require_picture, save_figure
from evo.analysis.table import to_csv, to_text
from evo.config.arguments import Arguments
from evo.config.compose import Composer
from evo.config.grid import file_name
from evo.config.players import PLAYER_SECTIONS
from evo.config.tree import as_path
from evo.store.file_kinds import COMPARISON, REPORT
from evo.store.files import write_text
from evo.store.outputs import belongs_to_run, require_replaceable
from evo.store.run_folder import RunFolder
from evo.terminal import say
from games.core.errors import InputError
from games.core.settings import Configurable, setting
from games.jit.hashing import digest


class Settings(Configurable):
    """The keys of `conf/plot.yaml`."""

    metric: str
    x: Literal["generation", "steps", "seconds"]
    baseline: str | None
    out: str | None
    report: bool
    width: float | None = setting(low=1.5, high=30)
    labels: str | None
    panels: str | None
    table: str | None


@command.entry_point(__doc__, "plot.yaml")
def main(arguments: Arguments) -> int:
    composer = Composer()
    composer.read(arguments.take(*PLAYER_SECTIONS))  # The report's replays may need that code.
    asked = command.plain_settings(Settings, "plot.yaml", arguments)
    if not arguments.paths:
        raise InputError("Name a run or a sweep, as in: python -m evo.plot runs/study")
    results = find_results(arguments.paths)
    panel_key = find_panel_key(results, asked.panels) if asked.panels else None
    if asked.labels:
        results, plain = relabelled(results, asked.labels, panel_key), results
        for old, new in zip(plain.groups, results.groups, strict=True):
            if old.label != new.label:  # A list of names alone is easy to give in the wrong order.
                say(f"{old.label} is shown as {new.label}")
    table = as_path(asked.table) if asked.table else None
    if table:
        require_table(table)
    metrics = [find_metric(results, word.strip()) for word in asked.metric.strip("[]").split(",")]
    picture = _picture_path(asked, metrics, arguments.paths)
    figures, page = picture.with_name("comparison.csv"), picture.with_name("report.html")
    require_replaceable(figures, COMPARISON, "Move it, or give an out in another folder.")
    if asked.report:
        require_replaceable(page, REPORT, "Give report=false, or an out in another folder.")
    comparison = compare(results, asked.baseline)
    figure = draw_comparison(results, metrics, asked.x, asked.width, panel_key)
    fitnesses = {settings_of(group.runs[0]).get("fitness") for group in results.groups}
    if len(fitnesses) > 1 and any(name in ("fitness", *FITNESS_COLUMNS) for name in metrics):
        logging.getLogger("evo").warning("Each group has its own fitness. Compare them on score.")
    others = [name for name in metrics if name != "score" and name in tested_metrics(results)]
    comparisons = [comparison, *(compare(results, asked.baseline, name) for name in others)]
    say("\n\n".join(map(to_text, comparisons)))
    say("\n".join(["", *comparison.notes]))

    saved = [picture, figures]
    save_figure(figure, picture)
    write_text(figures, to_csv(comparison))
    if table:
        saved.append(table)
        write_text(table, paper_table(comparisons, table))
    if asked.report:
        title = ", ".join(path.resolve().name for path in arguments.paths)
        saved.append(page)
        report = Report(title, results, comparison, figure, asked.x)
        write_text(page, make_report(report, composer.code))
    say("\nSaved:" + "".join(f"\n  {path}" for path in saved))
    return 0


def _picture_path(asked: Settings, metrics: list[str], paths: list[Path]) -> Path:
    name = file_name("+".join(metrics) + ("" if asked.x == "generation" else f"_by_{asked.x}"))
    if asked.out:
        path = as_path(asked.out)
    elif len(paths) > 1 and RunFolder(paths[0]).config.exists():
        path = Path("runs", f"plot-{digest(str([p.resolve() for p in paths]), 8)}")
    else:
        path = paths[0]
    if not asked.out or path.is_dir() or not path.suffix:
        path /= f"{name}_plot.png" if belongs_to_run(path / f"{name}.png") else f"{name}.png"
    require_picture(path)
    return path


if __name__ == "__main__":
    command.leave(main)
