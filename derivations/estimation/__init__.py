"""Derivations computed by named rules, and the one that leads from a model to its estimators."""
