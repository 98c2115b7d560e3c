"""Turns the plain Python around compiled rules into JavaScript: drawings, tables and coaches.

An expression that does not depend on the position is worked out here, and only its value is sent,
so it may use anything. The rest must keep to the Python that `static/engine/python/` can run.
"""

from evo.viewer.web.translator.program import Program

__all__ = ["Program"]
