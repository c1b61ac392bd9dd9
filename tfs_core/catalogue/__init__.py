"""Samples, planted data, and the papers' tasks with their downloads."""
