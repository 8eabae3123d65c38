"""The least distance of any generator whose slope is at most L.

With T = Q∘Φ for the data's quantile function Q, the best generator is g(z) = L·z + a(z), where a is
the decreasing isotonic regression of T(z) − L·z under the normal law. So g follows T, or climbs at
slope L. Such a stretch is a *ramp*, and the value that a keeps along it is the ramp's *intercept*.
"""
