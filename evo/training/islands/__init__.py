"""Populations that breed on the workers: islands, and the jobs of a crowded sweep."""
