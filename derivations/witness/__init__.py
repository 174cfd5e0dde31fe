"""The numeric judge: a claim's value in sampled worlds, in ball arithmetic and without SymPy."""
