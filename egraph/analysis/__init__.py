"""What rules may ask of values and of memory."""
