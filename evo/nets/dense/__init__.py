"""Dense layers: their layout in a genome, and their forward passes in vector code."""
