"""Where work runs: threads or Ray. A backend runs picklable tasks, and knows no net or game."""
