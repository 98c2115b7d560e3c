name: feedforward  # dense layers
hidden: [16, 16]  # the width of each hidden layer; [] is a linear net
activation: relu  # relu, tanh or sigmoid
bias: true  # false leaves out the biases, which suits a task that is the same when mirrored
