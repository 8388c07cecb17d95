"""IR to terms."""
