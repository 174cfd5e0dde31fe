"""Moves a sampled world until it meets its constraints."""
