"""The ways to choose a form for each class of values."""
