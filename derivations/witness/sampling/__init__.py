"""Where a world's numbers come from."""
