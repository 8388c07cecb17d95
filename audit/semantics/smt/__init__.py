"""What programs mean, as Z3 formulas. Importing any module here imports z3."""
