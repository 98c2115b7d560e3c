name: random  # random search, the floor that every algorithm must beat
init_sigma: 0.4  # genes are drawn from N(0, init_sigma²)
bounds: []  # the lowest and highest gene, as in [-2,2]; each may be a list, with one for each gene
