"""The viewer: a local server that knows the rules, and a page that only draws."""
