name: glimpse  # it evolves which cell of a picture to look at; it takes the game's observer with a shape
radius: 2  # how many cells it sees to each side of that one
hidden: []  # the width of each dense hidden layer after the glimpse; [] is none
activation: relu  # relu, tanh or sigmoid
