"""`patchcsk track`"""

from __future__ import annotations

import signal
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain, islice
from pathlib import Path

from tqdm import tqdm

from patchcsk_ros.cli import sources
from patchcsk_ros.cli.outputs import check_outputs
from patchcsk_ros.cli.recorded_detector import recorded_detector
from patchcsk_ros.cli.recording import Recording, ends_before
from patchcsk_ros.cli.sinks import Screen, open_rows, open_sinks, outputs_of
from patchcsk_ros.cli.sources import Replay
from patchcsk_ros.cli.track_settings import boxes_given, configured, with_targets
from patchcsk_ros.cli.window import Window
from patchcsk_ros.io.live import LiveCamera
from patchcsk_ros.io.replay import Step
from patchcsk_ros.io.run_csv import SKIPPED, failure_mark, holds_a_run
from patchcsk_ros.io.run_notes import frames_between, write_notes
from patchcsk_ros.io.run_writer import RunWriter
from patchcsk_ros.pipeline.frame_result import Position
from patchcsk_ros.pipeline.log import Log
from patchcsk_ros.pipeline.pipeline import Pipeline
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box

_NOTHING_TO_TRACK = (
    "nothing to track: give --roi or --pick, or initial_roi in --config, or --detections, or a bag "
    "with ROI messages, or one with a detector's boxes and target_class in --config"
)


def run(options: Namespace) -> int:
    # Until this run succeeds, neither its rows nor those of the run before may pass a comparison.
    if options.out and holds_a_run(options.out):
        failure_mark(options.out).touch()
    settings = configured(options.config, options.namespace, _warn)
    _check(options, settings)
    with ExitStack() as stack:
        states = _Run(options, settings, stack).play()
        if 2 * (skipped := states[SKIPPED]) > states.total():
            raise ValueError(f"{skipped} of {states.total()} frames were skipped, as said above")
    if options.out and options.out.is_file():
        write_notes(options.out, frames_between(options.start, options.end))
        failure_mark(options.out).unlink()
    sys.stdout.flush()
    counts = ", ".join(f"{count} {state}" for state, count in states.most_common())
    print(f"{states.total()} frames: {counts}", file=sys.stderr)
    return 0


def _check(options: Namespace, settings: Settings) -> None:
    if (options.source is None) == (options.camera is None):
        raise ValueError("give either SOURCE, which is a bag, a video or a folder, or --camera")
    if options.end is not None and options.end < options.start:
        raise ValueError(f"--end {options.end} is before --start {options.start}")
    if options.camera is not None and (options.detections or options.series):
        raise ValueError("--detections and --series are for a recording, not for --camera")
    # So that a mistake shows before a box is drawn.
    with_targets(settings, options, boxes_given(options))
    played = None if options.camera is None else Path(options.camera)
    inputs = [options.source, played, options.config, options.detections]
    check_outputs(outputs_of(options), inputs, options.force)


class _Run:
    """Whatever it opens, `stack` closes."""

    def __init__(self, options: Namespace, settings: Settings, stack: ExitStack) -> None:
        self._options, self._settings, self._stack = options, settings, stack
        self._rois = boxes_given(options)
        self._warnings: list[str] = []
        self._camera: LiveCamera | None = None
        self._rows: RunWriter | None = None
        self._window = None
        if options.pick or options.show:
            self._window = stack.enter_context(closing(Window()))
        self._bag = None
        if options.out_bag:
            from patchcsk_ros.io.run_bag import ResultBag

            self._bag = stack.enter_context(ResultBag(options.out_bag))

    def play(self) -> Counter[str]:
        """How many frames were in each state."""
        options = self._options
        replay = self._open_recording() if options.camera is None else self._open_camera()
        if not replay.has_recorded_boxes:
            if not self._pipeline.settings.initial_roi:
                raise ValueError(_NOTHING_TO_TRACK)
            self._pipeline.configure(self._pipeline.settings.changed({"history_seconds": 0}))
        steps = self._checked(replay.steps, replay.has_recorded_boxes)
        first = list(islice(steps, 1))  # most bad input shows here, before any output
        self._rows = rows = open_rows(options.out, self._stack)
        sinks = open_sinks(options, replay, self._screens(replay.rate), self._stack)
        total = sources.frame_count(options) or max(replay.length - options.start, 0) or None
        progress = tqdm(chain(first, steps), total=total, unit="frame", disable=None)
        states: Counter[str] = Counter()
        for number, step in enumerate(self._stack.enter_context(progress), options.start):
            states[_summary_state(step)] += 1
            rows.write(number, step.stamp_ns, step.result)
            for sink in sinks:
                sink(number, step)
            if self._bag:
                self._bag.write(step)
        return states

    def _open_recording(self) -> Replay:
        options = self._options
        recording = Recording(options.source, options.topic, options.series)
        self._stack.enter_context(recording)
        if options.pick and self._window:
            self._take(self._window.pick(iter([recording.frame(options.start)])))
        self._start_pipeline()
        detector = recorded_detector(options, _warn)
        if recording.bag:
            on_late = self._write_late_positions
            replay = sources.replay_of_bag(
                recording, options, bool(self._rois), self._pipeline, detector, on_late, _warn
            )
        else:
            footage = recording.footage(options.start)
            sources.check_has_no_topics(options)
            replay = sources.replay_of_footage(footage, options, self._pipeline, detector)
        return replay

    def _open_camera(self) -> Replay:
        options = self._options
        sources.check_has_no_topics(options)
        self._camera = camera = self._stack.enter_context(closing(LiveCamera(options.camera)))
        window = self._window if options.pick else None
        footage, box = sources.live_footage(camera, options.start, window)
        if box:
            self._take(box)
        # It has no other end, so Ctrl-C is no failure, and must not interrupt a write.
        for number in (signal.SIGINT, signal.SIGTERM):
            earlier = signal.signal(number, lambda *_: camera.stop())
            self._stack.callback(signal.signal, number, earlier)
        self._start_pipeline()
        return sources.replay_of_footage(footage, options, self._pipeline, None)

    def _write_late_positions(self, positions: Sequence[Position], received_ns: int) -> None:
        if self._rows:
            self._rows.write_positions(positions)
        if self._bag:
            self._bag.write_positions(positions, received_ns)

    def _take(self, picked: Box) -> None:
        options, self._rois = self._options, [picked]
        roi = "{:g},{:g},{:g},{:g}".format(*picked)
        start = f" --start {options.start}" if options.start else ""
        print(f"to repeat this run, give: --roi {roi}{start}", file=sys.stderr)
        if self._window and not options.show:
            self._window.hide()

    def _start_pipeline(self) -> None:
        log = Log(lambda _: None, self._warnings.append)
        settings = with_targets(self._settings, self._options, self._rois)
        self._pipeline = Pipeline(settings, log, is_replay=True)
        for box in self._rois[1:]:
            self._pipeline.requests.add(box)

    def _screens(self, rate: float) -> list[Screen]:
        if not (self._options.show and (window := self._window)):
            return []

        def show(pixels: Pixels) -> None:
            window.show(pixels, 0 if self._camera else 1 / rate)
            if window.is_closed and self._camera:
                self._camera.stop()
            elif window.is_closed:
                raise KeyboardInterrupt

        return [show]

    def _checked(self, steps: Iterator[Step], has_recorded_boxes: bool) -> Iterator[Step]:
        """The steps, with warnings printed. A run in which no track can start is an error."""
        table, warnings, options = self._pipeline.table, self._warnings, self._options
        rois, step = len(self._rois), None
        for step in steps:
            if step.result and rois > 1 and table.started < rois:
                raise ValueError(f"a --roi cannot be tracked: {warnings[-1]}")
            if table.started:
                while warnings:
                    _warn(warnings.pop(0))
            elif step.result and not has_recorded_boxes:
                break
            yield step
        while table.started and warnings:  # of depth that came after the last frame
            _warn(warnings.pop(0))
        if not step:
            raise ends_before(options.source or options.camera, options.start)
        if not table.started:
            hint = "no recorded box counts; see target_class and min_detection_score"
            raise ValueError(f"no track started: {warnings[-1] if warnings else hint}")


def _summary_state(step: Step) -> str:
    """With several targets, a frame counts as tracking if any of them is."""
    if not step.result:
        return SKIPPED
    best = step.result.in_sight or step.result.targets
    return best[0].state.value if best else step.result.state


def _warn(message: str) -> None:
    tqdm.write(f"patchcsk: warning: {message}", file=sys.stderr)
