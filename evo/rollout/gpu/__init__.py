"""Playing on a GPU: the loop, its compiler, and what launches it."""
