"""The shipped weights. README.md beside them is the model card."""
