"""Nets as flat genomes: their layout, a numpy forward pass, and the vector kernel."""
