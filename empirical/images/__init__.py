"""Images: the one reader, and their statistics at several scales."""

from empirical.images.reader import Images, holds_images, holds_pictures, open_images, read_images

__all__ = ["Images", "holds_images", "holds_pictures", "open_images", "read_images"]
