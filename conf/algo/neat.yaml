name: neat  # NEAT, which evolves the net's wiring too, and so brings its own net
recurrent: false  # true lets links form cycles, which gives a net memory
max_nodes: 32  # the most hidden nodes that a genome can hold
max_links: null  # the most links; null is 128 more than a minimal net has
output: null  # the activation of the outputs: sigmoid, tanh, relu or identity; null is identity
bias: true  # false allows no link from the bias, which suits a task that is the same when mirrored
activations: [sigmoid]  # those that hidden nodes may have; a new node has the first
activation_rate: 0.05  # with several, the share of children in which a node gets another
add_node: 0.03  # the share of children that get a new node
add_link: 0.05  # the share that get a new link
delay_rate: 0.5  # if recurrent, the share of new links out of hidden nodes that lag by a step
delete_node: 0.0  # the share that lose a node
delete_link: 0.0  # the share that lose a link
weight_rate: 0.8  # the share of the others whose weights all mutate
redraw_rate: 0.1  # the share of those weights that are drawn afresh; the rest are nudged
sigma: 2.0  # the size of a nudge
init_sigma: 2.0  # the size of a weight that is drawn afresh
max_weight: 8.0  # no mutation takes a weight further from 0
crossover_rate: 0.75  # the share of children that have two parents
interspecies_rate: 0.001  # the share of those whose second parent is from any species
stay_disabled: 0.75  # the chance that a link which is disabled in a parent is so in the child
survivors: 0.2  # the share of each species that may be parents
disjoint_weight: 1.0  # what each link that only one of two genomes has adds to their distance
weight_weight: 0.4  # what the mean difference of their other weights is multiplied by
threshold: 3.0  # the distance within which a genome joins a species
species: null  # a number of species to aim at, by moving the threshold
stagnation: 15  # a species that has not improved for so many generations has no children
restart: null  # start again from minimal nets after so many generations in which the highest fitness has not risen by 1%
