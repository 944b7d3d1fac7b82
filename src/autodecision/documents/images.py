"""Pictures, for a model that can see."""

import base64
import io
import warnings

from PIL import Image as Pillow
from PIL import ImageOps

from autodecision.documents.contents import Contents
from autodecision.documents.limits import refusing_damage
from autodecision.errors import BadInput
from autodecision.schemas.models import Image

_SENT_AS_THEY_ARE = ("PNG", "JPEG", "GIF", "WEBP")
MAX_PIXELS = 80_000_000
_LONGEST_SIDE = 2000
_LEAST_PIXELS = 10_000
_LEAST_SIDE = 20
TOO_SMALL = "Pictures too small to matter were not read"
_MAX_SENT_BYTES = 3_700_000
"""Just under the 5 MB that providers take, once it is base64."""


def read_image(data: bytes, file: str) -> Contents:
    with refusing_damage(file, "an image"):
        picture = _open(data, file)
        kind, notes = picture.format, []
        if kind != "MPO" and getattr(picture, "n_frames", 1) > 1:
            kind, notes = None, ["Only the first frame or page was read."]
        picture.load()
        too_large = max(picture.size) > _LONGEST_SIDE or len(data) > _MAX_SENT_BYTES
        # Writing a photo anew turns it upright and drops the place where it was taken.
        if too_large or picture.getexif() or kind not in _SENT_AS_THEY_ARE:
            kind, data = _rewrite(picture)
    if max(picture.size) > _LONGEST_SIDE:
        notes.append(f"The image was scaled down to {_LONGEST_SIDE:,} pixels on its longer side.")
    image = Image(media_type=f"image/{kind}".lower(), base64=base64.b64encode(data).decode())
    return Contents(image=image, notes=notes)


def add_embedded(contents: Contents, place: str, data: bytes) -> None:
    """Keeps a picture from inside a file for a model, or names it as not read."""
    try:
        with refusing_damage(place, "an image"):
            size = _open(data, place).size
        if is_too_small(*size):
            contents.leave_out(TOO_SMALL, place)
        elif contents.has_room_for_picture(place):
            contents.include(place, read_image(data, place))
    except BadInput:
        contents.leave_out("Pictures that are damaged, huge or drawings were not read", place)


def is_too_small(width: float, height: float) -> bool:
    return width * height < _LEAST_PIXELS or min(width, height) < _LEAST_SIDE


def _open(data: bytes, file: str) -> Pillow.Image:
    refusal = BadInput(f"{file} is over the limit of {MAX_PIXELS // 10**6} million pixels.")
    try:
        with warnings.catch_warnings(action="ignore"):
            picture = Pillow.open(io.BytesIO(data), formats=(*_SENT_AS_THEY_ARE, "BMP", "TIFF"))
    except Pillow.DecompressionBombError:
        raise refusal from None
    if picture.width * picture.height > MAX_PIXELS:
        raise refusal
    return picture


def _rewrite(picture: Pillow.Image) -> tuple[str, bytes]:
    small = ImageOps.exif_transpose(picture).convert("RGBA")
    small.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    flat = Pillow.new("RGB", small.size, "white")
    flat.paste(small, mask=small)
    for kind in ("PNG", "JPEG"):
        written = io.BytesIO()
        flat.save(written, kind, quality=85)
        if written.tell() <= _MAX_SENT_BYTES:
            break
    return kind, written.getvalue()
