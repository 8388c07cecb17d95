"""Proofs of rules on blocks and on ops with regions."""
