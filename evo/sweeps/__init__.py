"""Sweeps: grids of runs or evaluations, their folders, and their display."""
