name: es  # an evolution strategy with mirrored samples, ranks and Adam
sigma: 0.1  # the size of the sampled steps
learning_rate: 0.03  # about how far a gene moves in a generation
weight_decay: 0.0  # the pull of each gene towards 0, as a share of the learning rate
init_sigma: 0.3  # without init, the first mean is drawn from N(0, init_sigma²)
bounds: []  # the lowest and highest gene, as in [-2,2]; each may be a list, with one for each gene
