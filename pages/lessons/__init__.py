"""The Learn page: eight lessons, the playground and the glossary."""
