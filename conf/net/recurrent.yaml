name: recurrent  # the first hidden layer also sees its own values from the step before
hidden: [16, 16]  # the width of each hidden layer
activation: tanh  # relu, tanh or sigmoid; relu lets the memory grow without bound
