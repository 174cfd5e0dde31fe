"""The stages that lead from a model to its estimators and their properties. Each writes a section."""
