"""What the interpreter and the solver share: how ops are laid out, and the ops made of simpler ones."""
