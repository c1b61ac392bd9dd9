"""The parts of the Wrapper page."""
