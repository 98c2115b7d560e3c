"""A run as a notebook shows it: its result, and its curves."""

import base64
from html import escape

from evo.analysis.intervals import Estimate, counted
from evo.analysis.run_curves import draw_run
from evo.analysis.style import to_bytes
from evo.config.function import is_exact
from evo.store.saved_run import SavedRun


def run_card(run: SavedRun) -> str:
    """Return HTML that needs nothing from elsewhere."""
    summary = run.summary
    result = "Not tested" if summary else "Not finished"
    if summary and (test := summary["test"]):
        result = f"Test score {Estimate.of_result(test)} over {test['episodes']:,} episodes"
    elif summary and is_exact(run.config):
        result = f"Best score {summary['champion']['val_score']:.10g}"
    words = f"{result}, after {counted(len(run.history), 'generation')}."
    html = f"<p><b>{escape(str(run.path))}</b><br>{escape(words)}</p>"
    if len(run.history):
        picture = base64.b64encode(to_bytes(draw_run(run, summary), ".png", dpi=90)).decode()
        html += f'<img alt="Score and fitness by generation" src="data:image/png;base64,{picture}">'
    return html
