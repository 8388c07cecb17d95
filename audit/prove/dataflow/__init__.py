"""Proofs of rules that replace the loads of a buffer by the code that computed what they read."""
