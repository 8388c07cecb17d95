"""Rules to egglog."""
