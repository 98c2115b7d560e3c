"""`report.html`: the table, curves, replays and config, in one file that needs no network."""

import base64
import contextlib
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, NamedTuple

from evo.analysis.archive import draw_archives
from evo.analysis.comparison import Comparison
from evo.analysis.curves import draw_diagnostics, metrics_of
from evo.analysis.groups import Group, Results, as_typed, settings_of
from evo.analysis.intervals import Estimate, number
from evo.analysis.picks import best_run
from evo.analysis.style import to_bytes
from evo.analysis.table import cells
from evo.exports.picture import to_png
from evo.exports.replay_page import player_script, replay_element
from evo.plugins.allowed import AllowedCode
from evo.plugins.named import NeedsCodeError
from evo.rollout.seeds import first_test_seed
from evo.store.policy import Policy, load_policy
from evo.store.saved_run import SavedRun

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TERMS = (
    '<p class="notes">Diversity is the spread of a gene across the population. Noise share is how '
    "much of the variance between genomes' fitness is episode luck. Effective parents is how many "
    "equal parents the selection amounts to. The game's stats are population means.</p>"
)
_CURVES_NOTE = (
    '<p class="notes">Lines are interquartile means over runs, and bands are 95% intervals '
    "over runs. A line is dotted where only some of its runs have come that far.</p>"
)
_MOST_REPLAYS = 12
_REPLAY_FRAMES = 4000
_MOST_RUNS_UNFOLDED = 10


class Report(NamedTuple):
    """What a report is made from."""

    title: str
    results: Results
    comparison: Comparison
    curves: "Figure"
    x: str
    """What the curves have along their x axis."""


class _Champion(NamedTuple):
    """The champion of a group's best run."""

    group: Group
    run: SavedRun
    policy: Policy


def make_report(report: Report, code: AllowedCode) -> str:
    """Return the page. Whatever a user wrote is escaped, and no script but the player may run.

    A champion that needs code beyond `code` is not shown playing.
    """
    results = report.results
    headings, *rows = cells(report.comparison)
    notes = "".join(f"<li>{escape(note)}</li>" for note in report.comparison.notes)
    sections = {
        "Test scores": f'{_table(headings, rows, "scores")}<ul class="notes">{notes}</ul>',
        "Curves": _picture(report.curves, "Curves of each group") + _CURVES_NOTE,
    }
    if metrics_of(results):
        champions = _playable_champions(results.groups[:_MOST_REPLAYS], code)
        archives = draw_archives(results)
        diagnostics = draw_diagnostics(results, report.x)
        sections["Champions"] = _replays(champions, len(results.groups))
        sections["Maps"] = _maps(champions)
        sections["Archives"] = _picture(archives, "An archive") if archives else ""
        sections["Diagnostics"] = _TERMS + _picture(diagnostics, "Diagnostics of each group")
        sections["Runs"] = _runs(results.groups)
        sections["Config"] = _config(results.groups)
    body = "\n".join(f"<h2>{name}</h2>\n{html}" for name, html in sections.items() if html)
    page = Template(Path(__file__).with_name("report.html").read_text("utf-8"))
    script, rules = player_script()
    script = script if sections.get("Champions") else ""
    return page.substitute(title=escape(report.title), body=body, script=script, rules=rules)


def _playable_champions(groups: list[Group], code: AllowedCode) -> list[_Champion]:
    champions = []
    for group in groups:
        if run := best_run(group):
            with contextlib.suppress(NeedsCodeError):
                champions.append(_Champion(group, run, load_policy(run.path, code)))
    return champions


def _replays(champions: list[_Champion], groups: int) -> str:
    figures = []
    for group, run, policy in champions:
        if policy.player.game.draw is None or policy.player.game.continuous:
            continue
        element, stats = replay_element(
            policy.under_test_rules(), first_test_seed(), _REPLAY_FRAMES
        )
        mean = f"; its test mean is {number(run.summary['test']['score'])}" if run.summary else ""
        result = escape(f"Seed {run.config['seed']} scores {stats['score']:,.10g} here{mean}.")
        caption = f"<figcaption><b>{escape(group.label)}</b><br>{result}</figcaption>"
        figures.append(f"<figure>{element}{caption}</figure>")
    if not figures:
        return ""
    which = "each group" if groups <= _MOST_REPLAYS else f"the first {_MOST_REPLAYS} groups"
    note = f"The best run of {which} on validation plays the first test episode."
    note += f" Games of over {_REPLAY_FRAMES:,} steps skip some."
    return f'<div class="replays">{"".join(figures)}</div><p class="notes">{note}</p>'


def _maps(champions: list[_Champion]) -> str:
    figures = [
        f"<figure>{_image(to_png(frame), 'png', name)}"
        f"<figcaption><b>{escape(champion.group.label)}</b></figcaption></figure>"
        for champion in champions
        for name, frame in champion.policy.pictures().items()
    ]
    return f'<div class="replays">{"".join(figures)}</div>' if figures else ""


def _runs(groups: list[Group]) -> str:
    rows = []
    for group in groups:
        for run in group.runs:
            score = str(Estimate.of_result(run.summary["test"])) if run.summary else "not finished"
            steps = f"{run.history.steps.max():,}" if len(run.history) else "0"
            rows.append([group.label, str(run.config["seed"]), str(len(run.history)), steps, score])
    table = _table(["group", "seed", "generations", "steps", "test score, over episodes"], rows)
    opening = "<details open>" if len(rows) <= _MOST_RUNS_UNFOLDED else "<details>"
    return f"{opening}<summary>Each run</summary>{table}</details>"


def _config(groups: list[Group]) -> str:
    settings = [settings_of(group.runs[0]) for group in groups]
    rows = []
    for key in dict.fromkeys(key for entry in settings for key in entry):
        values = dict.fromkeys(as_typed(entry[key]) for entry in settings if key in entry)
        rows.append([key.removesuffix(".name"), "  |  ".join(values)])
    return _table(["key", "values"], rows, "config")


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]], kind: str = "") -> str:
    def line(tag: str, texts: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>\n"

    lines = line("th", headings) + "".join(line("td", row) for row in rows)
    return f'<div class="wide"><table class="{kind}">{lines}</table></div>'


def _picture(figure: "Figure", description: str) -> str:
    return _image(to_bytes(figure, ".png", dpi=170), "png", description)


def _image(content: bytes, kind: str, description: str) -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
    return f'<img class="{kind}" alt="{escape(description)}" src="{source}">'
