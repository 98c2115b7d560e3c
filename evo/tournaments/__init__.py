"""Tournaments: all pairs of some players, and what follows from their games."""
