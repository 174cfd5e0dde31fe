"""Check LaTeX derivations, derive estimators, and test numeric code against formulas."""
