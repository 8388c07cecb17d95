"""Runs kernels as machine code, through llvmlite. Every access is checked, and poison is followed."""
