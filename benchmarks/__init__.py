"""The commands behind every speed and reliability figure in the docs."""
