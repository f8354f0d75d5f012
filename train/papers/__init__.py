"""The experiments of the two papers behind streamsed. docs/papers.md has the commands."""
