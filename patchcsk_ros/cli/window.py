"""A window that shows frames, and in which a box can be drawn."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any

import cv2

from patchcsk_ros.drawing import Painter
from patchcsk_ros.pipeline.images.layouts import Image
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import MIN_SIDE, Box

_SCREEN_SHARE, _LEAST_WIDTH, _IDLE_SECONDS = 0.9, 640, 0.02
_INSTEAD = (
    "without one, `patchcsk frame SOURCE --at N --out frame.png` saves a frame with a pixel grid "
    "to read --roi from, and --video saves the result"
)


class Window:
    """Escape, Q and its close button make it `is_closed`."""

    def __init__(self) -> None:
        try:
            import tkinter
        except ImportError:
            raise ValueError(f"a window needs Tk, which is python3-tk on apt; {_INSTEAD}") from None
        try:
            self._root = root = tkinter.Tk(className="patchcsk")
        except tkinter.TclError:
            raise ValueError(f"there is no display for a window; {_INSTEAD}") from None
        self.is_closed = self._is_paused = self._is_accepted = False
        self._corners: list[tuple[int, int]] = []
        self._shown_at, self._size = 0.0, (0, 0)
        self._photo = tkinter.PhotoImage(master=root)
        self._canvas = tkinter.Canvas(root, highlightthickness=0, cursor="crosshair")
        self._canvas.pack()
        self._canvas.create_image(0, 0, image=self._photo, anchor="nw")
        root.resizable(False, False)
        root.protocol("WM_DELETE_WINDOW", self._on_close)
        for key in ("<Escape>", "q"):
            root.bind(key, self._on_close)

    def close(self) -> None:
        self._root.destroy()

    def hide(self) -> None:
        self._root.withdraw()
        self._root.update()

    def pick(self, frames: Iterator[Image]) -> Box:
        """On the last of `frames` that it takes: they run on until the mouse is pressed."""
        self._root.title("patchcsk: drag a box around the target, then press Enter")
        canvas, painter, image = self._canvas, Painter(fits_a_screen=True), next(frames)
        self._display(painter.plain(image))
        outline = canvas.create_rectangle(0, 0, 0, 0, outline="#50ff50", width=2)
        canvas.bind("<ButtonPress-1>", lambda event: self._on_drag(event, outline, is_first=True))
        for motion in ("<B1-Motion>", "<ButtonRelease-1>"):
            canvas.bind(motion, lambda event: self._on_drag(event, outline, is_first=False))
        for key in ("<Return>", "<KP_Enter>"):
            self._root.bind(key, self._on_accept)
        while not (self._is_accepted and (box := self._drawn_box(image))):
            self._is_accepted = False
            if not self._corners and (newer := next(frames, None)):
                self._display(painter.plain(image := newer))
            else:
                time.sleep(_IDLE_SECONDS)
            self._root.update()
            if self.is_closed:
                raise ValueError("the window was closed before a box was accepted with Enter")
        canvas.delete(outline)
        return box

    def show(self, pixels: Pixels, period: float) -> None:
        """No sooner than `period` seconds after the last, and for as long as it is paused."""
        if not self._shown_at:
            self._root.title("patchcsk: Space pauses, Q ends")
            self._root.bind("<space>", self._on_pause)
        time.sleep(max(self._shown_at + period - time.monotonic(), 0))
        self._shown_at = time.monotonic()
        self._display(pixels)
        self._root.update()
        while self._is_paused and period and not self.is_closed:
            time.sleep(_IDLE_SECONDS)
            self._root.update()

    def _display(self, pixels: Pixels) -> None:
        (height, width), root = pixels.shape[:2], self._root
        room = min(root.winfo_screenwidth() / width, root.winfo_screenheight() / height)
        zoom = min(max(_LEAST_WIDTH // width, 1), _SCREEN_SHARE * room)
        if (size := (max(round(width * zoom), 1), max(round(height * zoom), 1))) != self._size:
            self._size = size
            self._canvas.configure(width=size[0], height=size[1])
            root.focus_force()
        fitted = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        self._photo.configure(data=cv2.imencode(".ppm", fitted)[1].tobytes())

    def _drawn_box(self, image: Image) -> Box | None:
        """In whole pixels of the frame. None while it is too small to be tracked."""
        if not self._corners:
            return None
        (left, right), (top, bottom) = (
            sorted(min(max(round(place * side / shown), 0), side) for place in places)
            for places, side, shown in zip(
                zip(*self._corners, strict=True),
                (image.width, image.height),
                self._size,
                strict=True,
            )
        )
        box = Box(left, top, right - left, bottom - top)
        return box if min(box.width, box.height) >= MIN_SIDE else None

    def _on_drag(self, event: Any, outline: int, is_first: bool) -> None:
        point = event.x, event.y
        self._corners = [point if is_first or not self._corners else self._corners[0], point]
        self._canvas.coords(outline, *self._corners[0], *point)

    def _on_accept(self, _: object) -> None:
        self._is_accepted = True

    def _on_pause(self, _: object) -> None:
        self._is_paused = not self._is_paused

    def _on_close(self, _: object = None) -> None:
        self.is_closed = True
