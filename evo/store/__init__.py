"""What is saved: genomes, checkpoints and run folders. No file is a pickle."""
