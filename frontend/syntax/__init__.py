"""The pieces of MLIR's syntax, and the record that describes an op."""
