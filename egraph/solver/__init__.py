"""Questions of integer arithmetic about terms, for isl and Z3."""
