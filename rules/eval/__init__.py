"""A rule's guards and results, at one match."""
