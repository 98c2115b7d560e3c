name: random  # random search, the floor that every algorithm must beat
init_sigma: 0.4  # genes are drawn from N(0, init_sigma²)
