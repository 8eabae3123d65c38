"""Train on one Gaussian mode, then on all of them, and see which losses find the rest."""
