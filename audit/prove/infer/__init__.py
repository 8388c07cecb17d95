"""Finds the guards on dependences that a loop rule lacks."""
