"""The normal form: polynomials over atoms, and the atoms that are functions of one point."""
