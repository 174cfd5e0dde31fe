"""What a user's model says: its density, its parameters, and the values open to each symbol."""
