"""Images: the one reader, their statistics at several scales, and an encoder's features."""

from empirical.images.reader import Images, holds_images, open_images, read_images

__all__ = ["Images", "holds_images", "open_images", "read_images"]
