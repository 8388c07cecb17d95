"""Proves rules on values type by type, and infers their guards."""
