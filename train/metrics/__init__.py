"""Scores that the product and both papers share. Tests hold each equal to its reference."""
