"""The tuned loops behind the fitnesses. Each is tested against a plain form."""
