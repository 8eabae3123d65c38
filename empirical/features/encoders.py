"""An encoder's features of images, and the cache that lets each set be encoded once."""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from analytic.arrays import Indices, Numbers, chunks
from analytic.inputs import real_array, require_finite
from analytic.storage import Output
from empirical.devices import choose_device
from empirical.images.pyramid import in_bytes
from empirical.images.reader import Images

_SIDE, _BATCH = 224, 32
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's
# That of Stein et al. (2023). Hugging Face's own processor crops, and gives other features.
_REFERENCE = (
    f"8-bit RGB, Pillow's bicubic to {_SIDE} x {_SIDE} with no crop, ImageNet's mean and "
    "deviation, the class token after the last norm, float32"
)
_PLAIN = "float32 (n, channels, height, width) from 0 to 1"
_MODEL_TYPES = "dinov2", "dinov2_with_registers"
_CACHED = Output("file of features", (".npy",), lambda existing: True)


@dataclass(frozen=True)
class Encoder:
    """From a batch of images to a row of features for each.

    Attributes:
        digest: Of the weights and their configuration. A function has none, and is never cached.
    """

    name: str
    preprocessing: str
    encode: Callable[[Numbers], Any]
    digest: str | None = None

    @property
    def about(self) -> dict[str, str]:
        name = f"{self.name} (sha256 {self.digest[:12]})" if self.digest else self.name
        return {"encoder": name, "preprocessing": self.preprocessing}

    def features(
        self, images: Images, rows: Indices | None = None, *, progress: bool = False
    ) -> Numbers:
        """Of the images at these ascending indices, or of all."""
        rows = np.arange(images.n) if rows is None else rows
        path = self._cache_path(images, rows) if self.digest else None
        # A cache that cannot be read or written costs only time.
        with suppress(OSError, ValueError, EOFError):
            if path and len(stored := np.load(path, allow_pickle=False)) == len(rows):
                return stored
        parts, done = [], 0
        for batch in images.batches(rows, "encoding" if progress else ""):
            images.require_finite(batch, rows[done:])
            parts += [self._encoded(batch[part]) for part in chunks(len(batch), _BATCH)]
            done += len(batch)
        features = np.concatenate(parts)
        require_finite(features, "the encoder's output")
        if path:
            with suppress(OSError, ValueError):
                path.parent.mkdir(0o700, parents=True, exist_ok=True)
                with _CACHED.writing(path) as file:
                    np.save(file, features)
        return features

    def _encoded(self, batch: Numbers) -> Numbers:
        output = real_array(self.encode(batch), "the encoder's output")
        if output.shape[:1] != (len(batch),):
            raise ValueError(
                f"the encoder returned shape {output.shape} for {len(batch)} images; it must "
                "return one row for each"
            )
        return output.reshape(len(batch), -1).copy()

    def _cache_path(self, images: Images, rows: Indices) -> Path:
        """Named by the very bytes that the model would be given, whatever file they came from."""
        key, done = hashlib.sha256(f"{self.digest} {self.preprocessing}".encode()), 0
        for batch in images.batches(rows):
            images.require_finite(batch, rows[done:])
            done += len(batch)
            for image in in_bytes(batch):
                key.update(f"{image.shape}".encode() + image.tobytes())
        return cache_folder() / f"{key.hexdigest()}.npy"


def cache_folder() -> Path:
    root = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(root, "wgan-theory", "features")


def open_encoder(source: Any) -> Encoder:
    """From the Hugging Face name or the folder of a DINOv2 model, a torch module or a function.

    Only a name is downloaded, and of it only the configuration and the safetensors.
    """
    if isinstance(source, Encoder):
        return source
    if isinstance(source, str | os.PathLike):
        return _pretrained(source)
    if not callable(source):
        raise TypeError("encoder must be a Hugging Face name, a folder or a function of images")
    name = getattr(source, "__qualname__", type(source).__name__)
    is_module = hasattr(type(source), "named_parameters")
    return Encoder(name, _PLAIN, partial(_call_module if is_module else _call_function, source))


def _call_function(function: Any, batch: Numbers) -> Any:
    """With an array, or with a tensor if it turns out to be written for PyTorch."""
    try:
        return function(batch.copy())
    except (TypeError, AttributeError):
        if not find_spec("torch"):
            raise
    import torch

    with torch.no_grad():
        return function(torch.tensor(batch))


def _call_module(module: Any, batch: Numbers) -> Any:
    """On its own device and in eval mode. It is left as it was found."""
    import torch

    from empirical.models import preserving, tensors

    with torch.no_grad(), preserving.in_eval_mode(module):
        return module(torch.tensor(batch).to(tensors.example_of(module)))


def _pretrained(source: str | os.PathLike[str]) -> Encoder:
    name = os.fspath(source)
    if not all(map(find_spec, ("torch", "transformers"))):
        raise ValueError('a pretrained encoder needs the extra: pip install "wgan-theory[encoder]"')
    folder = Path(name) if os.path.isdir(name) else _downloaded(source)
    weights, configuration = sorted(folder.glob("*.safetensors")), folder / "config.json"
    if not (weights and configuration.is_file()):
        raise ValueError(
            f"the encoder {name!r} needs config.json and weights as .safetensors; other formats "
            "can run code, and are never loaded"
        )
    try:
        kind = json.loads(configuration.read_bytes())["model_type"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ValueError(f"the config.json of the encoder {name!r} is damaged") from None
    if kind not in _MODEL_TYPES:
        raise ValueError(
            f"the encoder {name!r} is a {kind!r}, and only DINOv2's preprocessing is known; pass "
            "any other model as a function"
        )
    digest = hashlib.sha256()
    for path in configuration, *weights:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return Encoder(name, _REFERENCE, _Dinov2(folder), digest.hexdigest())


def _downloaded(source: str | os.PathLike[str]) -> Path:
    """A mistyped folder must not be asked for online, so a name cannot look like a path."""
    owner, *rest = (name := os.fspath(source)).split("/")
    is_name = isinstance(source, str) and len(rest) == 1 and owner[:1].isalnum()
    if not is_name or os.path.exists(owner):
        raise ValueError(
            f"the encoder {name!r} is no folder, and no name such as 'facebook/dinov2-large'"
        )
    from huggingface_hub import snapshot_download, utils

    is_shown = not utils.are_progress_bars_disabled()
    try:
        with _bars_on_terminal(is_shown, utils.disable_progress_bars, utils.enable_progress_bars):
            return Path(snapshot_download(name, allow_patterns=["config.json", "*.safetensors*"]))
    except Exception as error:  # The hub's errors share no narrower base.
        reason = str(error).strip().partition("\n")[0]
        raise ValueError(f"cannot download the encoder {name!r}: {reason}") from error


@contextmanager
def _bars_on_terminal(is_shown: bool, hide: Any, show: Any) -> Iterator[None]:
    """Hugging Face's libraries would draw theirs into a log too."""
    with ExitStack() as stack:
        if is_shown and not (sys.stderr and sys.stderr.isatty()):
            hide()
            stack.callback(show)
        yield


class _Dinov2:
    """The model is loaded at the first batch, so features from the cache need none."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.model: Any = None

    def __call__(self, batch: Numbers) -> Any:
        import torch

        self.model = self.model or self._loaded()
        pixels = torch.from_numpy(reference_input(batch)).to(self.model.device)
        with torch.no_grad():
            return self.model(pixel_values=pixels).pooler_output

    def _loaded(self) -> Any:
        from transformers import AutoModel, logging

        options = {"use_safetensors": True, "local_files_only": True, "trust_remote_code": False}
        switches = logging.disable_progress_bar, logging.enable_progress_bar
        try:
            with _bars_on_terminal(logging.is_progress_bar_enabled(), *switches):
                model, info = AutoModel.from_pretrained(
                    self.folder, output_loading_info=True, **options
                )
        except Exception as error:  # Each library beneath has errors of its own.
            raise ValueError(f"cannot load the encoder in {str(self.folder)!r}: {error}") from error
        # They would be left random, and the features would mean nothing.
        if missing := sorted(info["missing_keys"]):
            raise ValueError(f"the encoder in {str(self.folder)!r} lacks the weights {missing[0]}")
        return model.float().eval().to(choose_device("auto"))


def reference_input(batch: Numbers) -> Numbers:
    """(n, 3, 224, 224), as DINOv2 is given it for the published FD-DINOv2."""
    colour = np.broadcast_to(in_bytes(batch), (len(batch), 3, *batch.shape[2:]))
    pictures = (Image.fromarray(image.transpose(1, 2, 0)) for image in colour)
    pixels = np.array([one.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC) for one in pictures])
    scaled = (pixels / 255 - _MEAN) / _DEVIATION
    return np.ascontiguousarray(scaled.transpose(0, 3, 1, 2), np.float32)
