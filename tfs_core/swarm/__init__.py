"""Feature selection by Sticky Binary PSO."""
