"""Measurements of a model, with the teacher as its peer."""
