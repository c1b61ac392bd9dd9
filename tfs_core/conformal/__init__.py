"""Conformal p-values, the PASS cut and the feature-selection wrapper."""
