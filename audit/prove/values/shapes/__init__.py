"""Proofs of value rules on affine expressions, indexing ops and memref views, over the integers."""
