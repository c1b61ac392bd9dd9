"""The experiments of the two papers, their stored results, and which of their claims hold."""
