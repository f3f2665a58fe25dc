"""Videos as cameras and editors leave them."""

from fractions import Fraction

import av
import numpy as np

RATE, SAMPLES = 25, 8000


def write_video(path, frames, sound_seconds=0, trimmed_frames=0):
    """H.264 with one key frame. As after a cut without re-encoding, trimmed frames stay in it."""
    flags = {"movflags": "+faststart"} if path.suffix == ".mp4" else {}
    with av.open(str(path), "w", container_options=flags) as container:
        video = container.add_stream("libx264", RATE, options={"crf": "12"})
        video.height, video.width = frames[0].shape[:2]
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
