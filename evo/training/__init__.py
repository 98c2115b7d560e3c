"""One run or evaluation: its plan, the loop, validation, and those who listen to it."""
