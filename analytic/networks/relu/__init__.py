"""A good network c + Σ vᵢ·ReLU(wᵢ·z + bᵢ) of k units, for 1-D data.

Such a network is a spline with k knots and one constraint. Each unit is active on one side of its
knot, so the slope on the far left is fixed by the bends of the units that face left. The search
is local from good starts, so its distance can be attained and is not a floor.
"""
