name: cem  # the noisy cross-entropy method
sigma: 0.3  # the first step size of each gene; they adapt from there
elites: 0.1  # the share of a generation that the next is fitted to
extra_sigma: 0.03  # its square is added to each gene's variance
init_sigma: 0.3  # without init, the first mean is drawn from N(0, init_sigma²)
bounds: []  # the lowest and highest gene, as in [-2,2]; each may be a list, with one for each gene
