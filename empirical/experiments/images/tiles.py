"""A few generated images as a PNG in base64, so that a report's figure can be drawn again."""

import base64
import io

import numpy as np
from PIL import Image

from analytic.arrays import Numbers

ROWS, COLUMNS = 4, 6


def encode_tiles(images: Numbers) -> str:
    """`images` has ROWS × COLUMNS entries of shape (channels, size, size), from -1 to 1."""
    _, channels, size, _ = images.shape
    sheet = images.reshape(ROWS, COLUMNS, channels, size, size).transpose(0, 3, 1, 4, 2)
    pixels = np.round(127.5 * (sheet.clip(-1, 1) + 1)).astype(np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels.reshape(ROWS * size, COLUMNS * size, -1).squeeze()).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


def decode_tiles(text: str) -> Numbers:
    try:
        with Image.open(io.BytesIO(base64.b64decode(text)), formats=["PNG"]) as image:
            return np.asarray(image.convert("RGB"))
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise ValueError("its samples are not a PNG") from None
