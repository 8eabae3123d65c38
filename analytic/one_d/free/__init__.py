"""Free parameters θ3, θ4, … inside h: the search over them, and inference that allows for it."""
