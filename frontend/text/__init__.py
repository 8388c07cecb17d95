"""Whole modules, from text and to text."""
