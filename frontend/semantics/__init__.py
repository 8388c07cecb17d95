"""What ops compute, and which modules are valid."""
