"""The e-graph of one round, in the formats of other tools."""
