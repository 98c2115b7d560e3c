"""Rankers decide who survives. An algorithm joins one to the operators of the GA or of NEAT."""
