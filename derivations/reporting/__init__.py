"""Verdicts and derivations, written out for people and for programs."""
