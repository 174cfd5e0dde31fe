"""The rules from which derivations are built, by subject."""
