"""Verdicts on steps, and repairs for the wrong ones."""
