"""Ops on tensors, and structured ops on memrefs too, written once for both engines."""
