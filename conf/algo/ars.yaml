name: ars  # Augmented Random Search, which tries pop / 2 directions both ways
sigma: 0.05  # the size of the sampled steps
learning_rate: 0.02  # the size of the mean's step
top: null  # how many of the best directions count; null is the better half
init_sigma: 0.1  # without init, the first mean is drawn from N(0, init_sigma²); 0 suits a linear net
bounds: []  # the lowest and highest gene, as in [-2,2]; each may be a list, with one for each gene
