"""Proofs of rules on tensors and vectors: for all sizes, at each rank up to a bound. See docs/proving-tensors.md."""
