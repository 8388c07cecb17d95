"""Proves rules with Z3, from their text."""
