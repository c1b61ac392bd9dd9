"""The parts of `predict`: its results, their uncertainty, and the rows that it should not score."""
