"""Makes games and players ready for a browser: kernels as WebAssembly, and the rest as data."""
