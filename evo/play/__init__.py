"""Playing genomes: the rollout loops, the seed streams, and the backends that spread them."""
