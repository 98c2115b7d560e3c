name: pgpe  # PGPE, which follows a gradient with its mean and with a step size for each gene
sigma: 0.3  # the first step size of each gene; they adapt from there
optimizer: clipup  # what moves the mean: clipup or adam
learning_rate: null  # for clipup, half the length of the longest step; for adam, about how far a gene moves; null follows the step sizes
sigma_learning_rate: 0.1  # the share of its gradient by which a step size moves
init_sigma: 0.3  # without init, the first mean is drawn from N(0, init_sigma²)
bounds: []  # the lowest and highest gene, as in [-2,2]; each may be a list, with one for each gene
