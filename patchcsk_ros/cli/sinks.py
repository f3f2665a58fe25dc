"""Where the steps of `patchcsk track` go."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TextIO

from patchcsk_ros.cli.outputs import Output
from patchcsk_ros.cli.sources import Replay
from patchcsk_ros.drawing import Painter
from patchcsk_ros.io.replay import Step
from patchcsk_ros.io.run_csv import failure_mark, holds_a_run
from patchcsk_ros.io.run_mot import MotWriter, holds_our_rows
from patchcsk_ros.io.run_notes import holds_notes, notes_beside
from patchcsk_ros.io.run_writer import RunWriter
from patchcsk_ros.tracking.arrays import Pixels

Sink = Callable[[int, Step], None]  # given each frame's number too
Screen = Callable[[Pixels], None]


def outputs_of(options: Namespace) -> list[Output]:
    outputs = [Output(options.out, holds_a_run), Output(options.mot, holds_our_rows)]
    if options.out and (options.out.is_file() or not options.out.exists()):
        outputs.append(Output(notes_beside(options.out), holds_notes))
        outputs.append(Output(failure_mark(options.out), lambda mark: not mark.stat().st_size))
    if options.video:
        from patchcsk_ros.io.run_video import check_video_name, holds_our_video

        check_video_name(options.video)
        outputs.append(Output(options.video, holds_our_video))
    return [output for output in (*outputs, Output(options.out_bag, None)) if output.path]


def open_rows(out: Path | None, stack: ExitStack) -> RunWriter:
    file = stack.enter_context(_writing(out)) if out else sys.stdout
    if out and out.is_file():
        failure_mark(out).touch()
    return stack.enter_context(closing(RunWriter(file)))


def open_sinks(
    options: Namespace, replay: Replay, screens: list[Screen], stack: ExitStack
) -> list[Sink]:
    """All but the CSV and the bag. `screens` are given the annotated frames, as the video is."""
    sinks: list[Sink] = []
    if options.mot:
        mot = MotWriter(stack.enter_context(_writing(options.mot)))
        sinks.append(lambda n, step: mot.write(n, step.result.in_sight if step.result else []))
    if options.video:
        from patchcsk_ros.io.run_video import VideoFile

        video = VideoFile(options.video, replay.rate, replay.pixel_aspect)
        screens = [stack.enter_context(closing(video)).write, *screens]
    return [*sinks, _annotating(screens)] if screens else sinks


def _annotating(screens: list[Screen]) -> Sink:
    painter = Painter(fits_a_screen=True)

    def sink(number: int, step: Step) -> None:
        if step.result:
            drawing = painter.draw(step.result, title=f"frame {number}")
            for screen in screens:
                screen(drawing)

    return sink


@contextmanager
def _writing(path: Path) -> Iterator[TextIO]:
    file = path.open("w", encoding="utf-8", newline="")
    try:
        yield file
    finally:
        try:
            file.close()  # which fails too, where a write has
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
