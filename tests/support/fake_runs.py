"""Run folders with chosen settings and scores, made by editing copies of a real one."""

import json
import shutil
from pathlib import Path

from evo.config.tree import merge, nest, read_yaml, to_yaml


def fake_runs(model, scores, folder="study", **settings):
    """Make a run for each score. A score of None leaves its run unfinished."""
    paths = []
    for seed, score in enumerate(scores):
        path = Path(folder, f"run{len(list(Path(folder).glob('run*')))}")
        shutil.copytree(model.path, path)
        config = merge(read_yaml(path / "config.yaml"), nest({**settings, "seed": seed}))
        (path / "config.yaml").write_text(to_yaml(config))
        summary = model.summary
        summary["test"]["score"] = summary["test"]["stats"]["score"] = score
        summary["test"]["rules"].update(config["game"], **config.get("test", {}).get("game", {}))
        (path / "summary.json").write_text(json.dumps(summary))
        if score is None:
            (path / "summary.json").unlink()
        paths.append(path)
    return paths
