"""The symbolic judge: normal forms that prove a step for every size and value, and the bridge to SymPy."""
