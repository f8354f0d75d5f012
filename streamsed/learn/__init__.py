"""The learner process. Only `supervisor` is imported by a node; the rest needs torch."""
