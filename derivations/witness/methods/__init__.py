"""Numerical methods on plain functions. Each adds its own error estimate to the radius of its result."""
