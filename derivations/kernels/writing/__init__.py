"""From a graph of array operations to Python source."""
