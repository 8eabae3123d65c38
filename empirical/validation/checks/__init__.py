"""The questions that a verdict rests on. Each answer says in words what it found."""
