"""`net=tuples`: an n-tuple net."""
