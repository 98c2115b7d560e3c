name: map_elites  # an archive of the best genome for each kind of behaviour
axes: [steps]  # the stats or formulas that place a genome: up to 6, or with cells up to 32
bins: 12  # the cells along every axis of a grid, or a list with a number for each axis
cells: null  # in place of a grid, so many cells of a centroidal Voronoi archive
ranges: []  # each axis's low and high end, as [[0,1],[0,500]]; [] takes the game's, or else grows to fit what is seen
replay: 0.3  # the most of a generation that replays the archive, so that luck wears off; 0 suits a task without luck
qd_offset: null  # the QD score sums each elite's fitness less this; null is 0, and falls by powers of ten to stay below every elite
sigma: 0.05  # the noise that is added to each gene of a child
line_sigma: 0.2  # a child's step along the line from its parent to another elite
init_sigma: 0.4  # the first generation's genes are drawn from N(0, init_sigma²)
bounds: []  # the lowest and highest gene, as in [-2,2]; each may be a list, with one for each gene
