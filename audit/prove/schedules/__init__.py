"""Proves that two nests of loops run the same instances, in orders that do the same."""
