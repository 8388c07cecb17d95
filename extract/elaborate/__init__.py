"""Terms back to IR."""
