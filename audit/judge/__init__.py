"""Gives each rule and guard its verdict: from a proof where there is one, and else from programs."""
