"""NEAT, after Stanley and Miikkulainen (2002)."""
