"""A BGR picture in each camera encoding, as the fields of an Image message."""

from types import SimpleNamespace

import cv2
import numpy as np

BAYER = [f"bayer_{order}{bits}" for order in ("rggb", "bggr", "gbrg", "grbg") for bits in (8, 16)]
YUV = ["yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21", "nv24"]
PACKED = [f"{order}{bits}" for order in ("bgr", "rgb", "bgra", "rgba") for bits in (8, 16)]
PACKED += ["8UC3", "8UC4", "16UC3"]
GREY = ["mono8", "8UC1"]


def header(stamp_ns=0):
    sec, nanosec = divmod(stamp_ns, 10**9)
    return SimpleNamespace(stamp=SimpleNamespace(sec=sec, nanosec=nanosec), frame_id="camera")


def fields(samples, encoding, padding=0, big_endian=False):
    """`samples` as they are, with `padding` bytes after each row."""
    ordered = samples.astype(samples.dtype.newbyteorder(">" if big_endian else "<"))
    rows = np.frombuffer(ordered.tobytes(), np.uint8).reshape(len(samples), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=0xAB)
    return {
        "height": samples.shape[0],
        "width": samples.shape[1],
        "encoding": encoding,
        "is_bigendian": int(big_endian),
        "step": rows.shape[1],
        "data": rows.tobytes(),
    }


def encode(bgr, encoding="bgr8", padding=0, big_endian=False):
    if encoding.startswith("nv"):
        return _semiplanar(bgr, encoding, padding)
    return fields(_samples(bgr, encoding), encoding, padding, big_endian)


def message(image_fields, stamp_ns=0):
    return SimpleNamespace(header=header(stamp_ns), **image_fields)


def compressed(bgr, extension=".jpg", claimed="jpeg"):
    return {"format": claimed, "data": cv2.imencode(extension, bgr)[1].tobytes()}


def _samples(bgr, encoding):
    if encoding in GREY:
        return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    if encoding in YUV:
        y, u, v = _yuv(bgr)
        chroma = np.dstack([u[:, ::2], v[:, ::2]]).reshape(y.shape)
        return np.dstack([chroma, y] if encoding in ("yuv422", "uyvy") else [y, chroma])
    if encoding.startswith("bayer"):
        samples = np.empty(bgr.shape[:2], np.uint8)
        for site, colour in enumerate(encoding[6:10]):
            where = np.s_[site // 2 :: 2, site % 2 :: 2]
            samples[where] = bgr[where][..., "bgr".index(colour)]
    else:
        samples = bgr[..., ::-1] if encoding.startswith("rgb") else bgr
        if "a" in encoding or encoding.endswith("4"):
            samples = np.dstack([samples, np.full(bgr.shape[:2], 255, np.uint8)])
    return samples.astype(np.uint16) * 256 + 77 if "16" in encoding else samples


def _yuv(bgr):
    """BT.601 with video range."""
    b, g, r = bgr.transpose(2, 0, 1) / 255
    y = 0.299 * r + 0.587 * g + 0.114 * b
    planes = 16 + 219 * y, 128 + 224 * (b - y) / 1.772, 128 + 224 * (r - y) / 1.402
    return [plane.round().astype(np.uint8) for plane in planes]


def _semiplanar(bgr, encoding, padding):
    y, u, v = _yuv(bgr)
    chroma = np.dstack([v, u] if encoding == "nv21" else [u, v])
    if encoding == "nv24":
        chroma_plane = fields(chroma, "", 2 * padding)
    else:
        chroma_plane = fields(chroma[::2, ::2], "", padding)
    luma = fields(y, encoding, padding)
    return {**luma, "data": luma["data"] + chroma_plane["data"]}
