"""From items to written trees."""
