"""Expectations and densities. Importing this package registers the translations of their nodes."""

from derivations.witness.probability import expectation, joint

__all__ = ["expectation", "joint"]
