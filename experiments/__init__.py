"""Benchmarks and studies. Run each from the checkout, as `python -m experiments.NAME`."""
