"""Trained generators θ1 + θ2·h(Z) against the exact 1-D optimum."""
