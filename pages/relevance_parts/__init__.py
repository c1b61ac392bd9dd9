"""The parts of the Relevance page."""
