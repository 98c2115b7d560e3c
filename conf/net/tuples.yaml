name: tuples  # an n-tuple net; it takes the game's observer of small whole numbers on a grid
length: 2  # the tuples are all straight runs of so many cells
diagonals: true  # whether diagonal runs are among them
cells: []  # in place of those runs, tuples of your own, as in [0-1-2-3,0-1-4-5]; cells count row by row
symmetries: auto  # square has 8 images of each tuple, mirror 2 and none 1; auto is what the observer says
