"""Experiment trackers, as `log=` names them. A new one gets its line here and in the schema."""

from evo.config.schema import Config
from evo.store.run_folder import RunFolder
from evo.training.trackers.base import Tracker
from evo.training.trackers.mlflow import MLflow
from evo.training.trackers.sender import Sender
from evo.training.trackers.tensorboard import TensorBoard
from evo.training.trackers.wandb import WeightsAndBiases

_TRACKERS: dict[str, type[Tracker]] = {
    kind.name: kind for kind in (TensorBoard, MLflow, WeightsAndBiases)
}


def trackers_of(config: Config, folder: RunFolder, resumed: bool) -> list[Sender]:
    """Return a listener for each tracker that a config asks for."""
    names = dict.fromkeys(config.run.log)
    return [Sender(_TRACKERS[name](config, folder), resumed) for name in names]
