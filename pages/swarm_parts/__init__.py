"""The parts of the Swarm page."""
