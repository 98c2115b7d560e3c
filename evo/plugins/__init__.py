"""A user's own code: loading it, noticing edits to it, and sending it to workers."""
