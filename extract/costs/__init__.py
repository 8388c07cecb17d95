"""Cost models. Each gives the prices for one encoded program."""
