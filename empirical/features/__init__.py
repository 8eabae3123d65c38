"""An encoder's features of images, and the scores that papers report on features."""
