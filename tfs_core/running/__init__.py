"""Units of work on cores or a cluster, and resuming them. It knows no statistics."""
