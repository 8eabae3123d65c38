"""The one-dimensional problem: the best generator θ1 + θ2·h(Z) under W1 or W2."""
