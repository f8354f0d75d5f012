"""The shipped weights, and the versions that a home learns on top of them."""
