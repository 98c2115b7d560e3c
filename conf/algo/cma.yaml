name: cma  # CMA-ES
sigma: 0.3  # the first step size; it adapts from there
covariance: diagonal  # diagonal, or full for up to 2,000 genes
init_sigma: 0.3  # without init, the first mean is drawn from N(0, init_sigma²)
restart: null  # start again after so many generations in which the highest fitness has not risen by 1%
doublings: 0  # the first so many restarts each double pop, as in IPOP-CMA-ES
bounds: []  # the lowest and highest gene, as in [-2,2]; each may be a list, with one for each gene
