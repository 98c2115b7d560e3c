"""Whatever happens after a generation. `base.Listener` says what each one is told."""
