"""Training and validation against the predictions of `analytic`. It has no public names yet."""
