"""Proves two kernels equal with isl, in a time that does not depend on their trip counts.

The method is that of Verdoolaege, Janssens and Bruynooghe, "Equivalence checking of static affine programs using
widening to handle recurrences" (TOPLAS 2012).
"""
