"""Every private name of Ray's that this project uses. Check it before raising the cap on Ray.

It imports nothing of ours, so that `head.py` can load it without the package.
"""

import sys
from importlib import import_module
from typing import Any

_CONSTANTS = "ray._private.ray_constants"
_RAYLET = "ray._raylet"


def is_on_loopback() -> bool:
    """Return whether Ray has been imported with the setting that binds it to loopback."""
    return not getattr(sys.modules.get(_CONSTANTS), "ENABLE_RAY_CLUSTER", True)


def init_in(folder: str, **options: Any) -> None:
    """Call `ray.init`, with all Ray's files in `folder`.

    Two of a head's programs are left out, for each takes half a second to start: the autoscaler's
    monitor, and the server that reports usage if there is no dashboard. `ray.init` has no option
    for either.
    """
    node = import_module("ray._private.node").Node
    node.start_monitor = node.start_api_server = lambda *_, **__: None
    import_module("ray").init(_temp_dir=folder, **options)


def reload_settings() -> None:
    """Have Ray read again the environment variables that it reads only once."""
    constants: Any = import_module(_CONSTANTS)
    raylet = import_module(_RAYLET)
    constants.ENABLE_RAY_CLUSTER = constants.env_bool(
        constants.ENABLE_RAY_CLUSTERS_ENV_VAR, not constants.IS_WINDOWS_OR_OSX
    )
    constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = constants.env_bool(
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV", True
    )
    # In this order, or a thread that is ending might need a token and find none.
    raylet.Config.initialize("")
    raylet.AuthenticationTokenLoader.instance().reset_cache()


def load_token() -> None:
    """Have Ray read its token from the environment now. It keeps what it has read."""
    import_module(_RAYLET).AuthenticationTokenLoader.instance().has_token()


def available_resources() -> Any:
    """Return the free resources of each node, by its id."""
    return import_module("ray._private.state").available_resources_per_node()


def on_node(node: str) -> Any:
    """Return a scheduling strategy that fails if the node is full, and waits for no autoscaler."""
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    return NodeAffinitySchedulingStrategy(node, soft=False, _fail_on_unavailable=True)
