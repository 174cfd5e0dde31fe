"""From a stabilised tree to a graph of array operations."""
