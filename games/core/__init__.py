"""The contract that every game follows, and what all games share."""
