"""The optional libraries that Gymnasium's own environments need."""

from importlib.util import find_spec

from games.core.errors import InputError

_LIBRARIES = {
    "gymnasium.envs.mujoco": ("mujoco", "imageio"),
    "gymnasium.envs.box2d": ("Box2D", "pygame"),
}


class MissingLibraryError(InputError):
    """Its message names the library, and the command that installs it."""


def require_libraries(name: str, entry_point: str) -> None:
    """Raise InputError, with the command that installs it, if an environment lacks its library."""
    for package, modules in _LIBRARIES.items():
        missing = [one for one in modules if entry_point.startswith(package) and not find_spec(one)]
        if missing:
            extra = package.rpartition(".")[2]
            raise MissingLibraryError(
                f'game.id={name} needs {missing[0]}. Run: pip install "gymnasium[{extra}]"'
            )
