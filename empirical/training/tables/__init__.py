"""Mixed tables: each column's own law, the encoding that the networks see, and the frames."""
