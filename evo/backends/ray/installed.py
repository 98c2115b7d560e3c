"""Whether a Ray that can be trusted is installed. None is made for Intel Macs."""

OLDEST_RAY = (2, 61)
"""The oldest that is tested to stay on loopback and to ask for a token. 2.49 knows no tokens."""


def require_ray() -> None:
    """Raise RuntimeError, with the reason, if Ray is missing or too old."""
    from importlib import metadata  # It is slow to load.

    oldest = ".".join(map(str, OLDEST_RAY))
    needed = f"evo needs Ray {oldest} or later, which is not made for Intel Macs"
    try:
        version = metadata.version("ray")
    except metadata.PackageNotFoundError:
        raise RuntimeError(f"it is not installed; {needed}") from None
    major, minor = version.split(".")[:2]
    if (int(major), int(minor)) < OLDEST_RAY:
        raise RuntimeError(f"Ray {version} is installed; {needed}")
