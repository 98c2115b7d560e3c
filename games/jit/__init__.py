"""`@kernel`: how functions are compiled, checked and cached."""
