name: crfmnes  # CR-FM-NES, which adapts a step size for each gene, and one direction
sigma: 0.3  # the first step size; it adapts from there
init_sigma: 0.3  # without init, the first mean is drawn from N(0, init_sigma²)
bounds: []  # the lowest and highest gene, as in [-2,2]; each may be a list, with one for each gene
