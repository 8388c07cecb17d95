"""One module per subcommand of `eqopt`."""
