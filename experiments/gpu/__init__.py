"""The checks and benchmarks that need a GPU: see `__main__.py`."""
