"""Trained linear generators against the stand-in, r-PCA and the exact sliced optimum."""
