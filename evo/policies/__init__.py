"""What a genome means. Each kind of player is one small class, and `base.Player` is their base."""
