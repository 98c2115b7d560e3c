"""Runs and evaluations: planning, the loop, the champion, and progress."""
