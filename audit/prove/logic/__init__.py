"""The terms and facts of a proof on statements, and how Z3 is asked about them."""
