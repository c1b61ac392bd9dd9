"""The tuned loops behind the learners. Each is tested against a plain form."""
