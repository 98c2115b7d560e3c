"""Ray as a backend: an embedded cluster on loopback, or one that the user runs."""
