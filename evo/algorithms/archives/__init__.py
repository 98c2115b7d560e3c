"""Archives of quality diversity: they keep the best genome for each kind of behaviour."""
