"""Formulas and solvers: the best generator that theory allows."""
