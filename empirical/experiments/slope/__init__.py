"""Trained GANs against the floor for their own slope."""
