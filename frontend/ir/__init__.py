"""The IR, with its types and attributes."""
