name: cma_mae  # an archive that several CMA-ES fill
axes: [steps]  # the stats or formulas that place a genome: up to 6, or with cells up to 32
bins: 12  # the cells along every axis of a grid, or a list with a number for each axis
cells: null  # in place of a grid, so many cells of a centroidal Voronoi archive
ranges: []  # each axis's low and high end, as [[0,1],[0,500]]; [] takes the game's, or else grows to fit what is seen
replay: 0.3  # the most of a generation that replays the archive, so that luck wears off; 0 suits a task without luck
qd_offset: null  # the QD score sums each elite's fitness less this; null is 0, and falls by powers of ten to stay below every elite
emitters: null  # how many CMA-ES share pop; null is one for every 36 genomes
archive_rate: 0.01  # how fast a cell's threshold rises: with 0 the emitters only optimise, and 1 is CMA-ME
sigma: 0.3  # an emitter's first step size; it adapts from there
covariance: diagonal  # diagonal, or full for up to 2,000 genes
init_sigma: 0.3  # without init, the first means are drawn from N(0, init_sigma²)
bounds: []  # the lowest and highest gene, as in [-2,2]; each may be a list, with one for each gene
