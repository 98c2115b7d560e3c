name: conv  # convolutions without padding, and then dense layers; it takes the game's observer with a shape
channels: [8]  # the feature maps of each convolution
kernel: [3]  # the side of the window: one number, or one for each convolution
stride: [1]  # how far the window moves: one number, or one for each convolution
hidden: [16]  # the width of each dense hidden layer
activation: relu  # relu, tanh or sigmoid
