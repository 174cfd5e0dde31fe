"""Ways to show that a normal form is zero, or has a sign, when that is not plain to see."""
