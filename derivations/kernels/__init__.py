"""From a formula to a NumPy function: stabilise the tree, lower it to array operations, write the source."""
