"""How episodes are played: the play step, and the loops around it. They know no evolution."""
