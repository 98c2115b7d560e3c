name: nsga2  # NSGA-II, which finds the trade-offs between the run's objectives
replay: null  # false plays each genome only once, which suits a game without luck; null is true
selection: tournament  # how parents are picked from the survivors: roulette, tournament, rank, or file.py:function
tournament_size: 2  # entrants in each tournament
survivors: 0.5  # the share that survives and plays again; at least one genome, and never all
crossover: one_point  # one_point, two_point, uniform, sbx, or file.py:function
crossover_rate: 0.9  # the share of pairs that are crossed; the rest are copied
mutation: gaussian  # gaussian adds a draw from N(0, sigma²) to a gene; reset replaces it by one; or file.py:function
mutation_rate: 0.1  # the share of a child's genes that mutate
sigma: 0.2  # the size of a mutation
init_sigma: 0.4  # the first generation's genes are drawn from N(0, init_sigma²)
bounds: []  # the lowest and highest gene, as in [-2,2]; it then breeds by SBX and polynomial mutation
crossover_index: 20.0  # with bounds, a higher one keeps children nearer their parents
mutation_index: 20.0  # with bounds, a higher one makes mutations smaller
