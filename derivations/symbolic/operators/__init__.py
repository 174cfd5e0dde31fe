"""The atoms that bind a variable: sums, integrals, limits, matrices and means."""
