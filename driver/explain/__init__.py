"""What the optimizer did and did not do, and why: the remarks behind `eqopt explain`."""
