"""`net=conv`: convolutions, and then dense layers."""
