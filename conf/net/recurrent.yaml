name: recurrent  # the first hidden layer also sees its own values from the step before
hidden: [16, 16]  # the width of each hidden layer
activation: tanh  # relu, tanh or sigmoid; relu lets the memory grow without bound
bias: true  # false leaves out the biases, which suits a task that is the same when mirrored
