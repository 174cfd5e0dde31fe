"""The expression tree that every other layer speaks."""
