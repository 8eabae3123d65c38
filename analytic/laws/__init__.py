"""One-dimensional laws, held as what the solvers ask of them: quantiles and their integrals.

A *level* is a probability measured from the bottom when it is positive and from the top when it
is negative: -0.001 stands for 0.999. Both tails then keep their full floating-point precision.
"""
