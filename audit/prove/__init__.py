"""Proves rules on statements from their text, with bodies, bounds and carried values left unknown."""
