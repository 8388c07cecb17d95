"""What a rule's patterns, expressions and primitives stand for when the program is unknown."""
