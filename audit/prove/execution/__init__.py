"""Proves rules on memory, branches and carried values, by symbolic execution."""
