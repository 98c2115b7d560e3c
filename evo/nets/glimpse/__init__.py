"""`net=glimpse`: hard attention to one cell of a picture, and then dense layers."""
