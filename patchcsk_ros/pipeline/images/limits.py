"""The largest frames that are accepted."""

MAX_FRAME_SIDE = 16384
MAX_FRAME_PIXELS = 2**26
OVER_THE_LIMIT = (
    f"over the limit of {MAX_FRAME_SIDE} pixels a side and {MAX_FRAME_PIXELS // 10**6} megapixels"
)


class FrameError(ValueError):
    """A frame that cannot be used. The text names the cause."""


class FrameSizeError(FrameError):
    """A frame that is whole, but larger than the limit."""


def check_frame_size(width: int, height: int) -> None:
    if width <= 0 or height <= 0:
        raise FrameError(f"the image is empty ({width}x{height})")
    if max(width, height) > MAX_FRAME_SIDE or width * height > MAX_FRAME_PIXELS:
        raise FrameSizeError(f"the image is {width}x{height}, {OVER_THE_LIMIT}")
