"""Functions as scalar loops over arrays, whose size as code does not depend on trip counts or shapes."""
