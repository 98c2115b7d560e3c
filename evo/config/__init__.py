"""From a command line or keyword arguments to a checked config."""
