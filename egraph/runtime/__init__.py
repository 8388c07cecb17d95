"""Runs egglog: the way in, the saturation loop, and the way out."""
