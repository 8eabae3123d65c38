"""What a generator is held against: the data itself, or the optimum of a solved family."""
