"""Audits rules: proves value rules with Z3, tests the others on programs, and shows guards necessary."""
