"""Formulas that users type, and the named activations that are defined by them."""
