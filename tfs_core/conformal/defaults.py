"""Apart from the cut itself, so that the command line's help needs no NumPy."""

THRESHOLD = 0.5
"""The paper's: what the mean p of a set of target rows would be."""
