"""How far a fit can be trusted: its intervals, and a test of the family."""
