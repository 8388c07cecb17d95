"""Runs every input under every setting, into tables and plots."""
