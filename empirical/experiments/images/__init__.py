"""Train on one kind of image, then on two, and see which losses find the second."""
