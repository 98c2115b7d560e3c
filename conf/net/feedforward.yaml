name: feedforward  # dense layers
hidden: [16, 16]  # the width of each hidden layer; [] is a linear net
activation: relu  # relu, tanh or sigmoid
