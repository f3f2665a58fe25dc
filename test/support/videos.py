"""Videos as cameras and editors leave them."""

import struct
from fractions import Fraction

import av
import numpy as np

RATE, SAMPLES = 25, 8000


def write_video(path, frames, sound_seconds=0, trimmed_frames=0):
    """H.264 with one key frame. As after a cut without re-encoding, trimmed frames stay in it."""
    flags = {"movflags": "+faststart"} if path.suffix == ".mp4" else {}
    with av.open(str(path), "w", container_options=flags) as container:
        video = container.add_stream("libx264", RATE, options={"crf": "12"})
        video.codec_context.height, video.codec_context.width = frames[0].shape[:2]
        sound = container.add_stream("aac", SAMPLES) if sound_seconds else None
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, format="bgr24")
            frame.pts, frame.time_base = index - trimmed_frames, Fraction(1, RATE)
            container.mux(video.encode(frame))
        container.mux(video.encode())
        if sound:
            silence = np.zeros((1, sound_seconds * SAMPLES), np.float32)
            frame = av.AudioFrame.from_ndarray(silence, format="fltp", layout="mono")
            frame.sample_rate, frame.pts = SAMPLES, 0
            container.mux([*sound.encode(frame), *sound.encode()])
    return path


def cut(path, share=0.6):
    path.write_bytes(path.read_bytes()[: round(share * path.stat().st_size)])
    return path


def encode_video(path, frames, codec="libx264", layout="yuv420p", options=None, aspect=None):
    """`frames` are BGR arrays, or PyAV's own."""
    with av.open(str(path), "w") as container:
        video = container.add_stream(codec, RATE, options=options or {})
        for index, frame in enumerate(frames):
            if isinstance(frame, np.ndarray):
                frame = av.VideoFrame.from_ndarray(frame, format="bgr24")
            if not index:
                encoder = video.codec_context
                encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, layout
                encoder.sample_aspect_ratio = aspect or Fraction(1)
            frame.pts, frame.time_base = index, Fraction(1, RATE)
            container.mux(video.encode(frame))
        container.mux(video.encode())
    return path


def with_display_matrix(path, a, b, c, d):
    """An MP4 file's stored point (x, y) is then shown at (ax + cy, bx + dy)."""
    data = bytearray(path.read_bytes())
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a << 16, b << 16, 0, c << 16, d << 16)
    path.write_bytes(data)
    return path
