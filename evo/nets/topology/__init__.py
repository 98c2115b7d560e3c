"""A net whose wiring is in its genome, as NEAT evolves it."""
