"""The tuned loops behind PASS. Each is tested against a plain form."""
