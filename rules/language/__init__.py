"""The rule language: its grammar, syntax tree and checks."""
