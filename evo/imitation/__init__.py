"""Learning from recorded play: recording, the data set, and training a net on it."""
