name: map_elites_neat  # MAP-Elites with NEAT's operators, which algo=map_elites net=neat stands for
axes: [steps]  # the stats or formulas that place a genome: up to 6, or with cells up to 32
bins: 12  # the cells along every axis of a grid, or a list with a number for each axis
cells: null  # in place of a grid, so many cells of a centroidal Voronoi archive
ranges: []  # each axis's low and high end, as [[0,1],[0,500]]; [] takes the game's, or else grows to fit what is seen
replay: 0.3  # the most of a generation that replays the archive, so that luck wears off; 0 suits a task without luck
qd_offset: null  # the QD score sums each elite's fitness less this; null is 0, and falls by powers of ten to stay below every elite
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
stay_disabled: 0.75  # the chance that a link which is disabled in a parent is so in the child
