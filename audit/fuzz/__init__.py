"""Programs to test with: generated, mutated and shrunk."""
