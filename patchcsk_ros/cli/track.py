"""`patchcsk track`"""

from __future__ import annotations

import itertools
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from typing import NamedTuple

from tqdm import tqdm

from patchcsk_ros.cli.outputs import check_outputs
from patchcsk_ros.cli.recorded_detector import recorded_detector
from patchcsk_ros.drawing import Painter
from patchcsk_ros.io.footage import open_footage
from patchcsk_ros.io.late_detector import LateDetector
from patchcsk_ros.io.parameter_file import read_parameters
from patchcsk_ros.io.replay import Step, is_bag, replay_footage
from patchcsk_ros.io.run_csv import SKIPPED, RunWriter, failure_mark, holds_a_run
from patchcsk_ros.io.run_mot import MotWriter
from patchcsk_ros.io.run_video import VideoFile
from patchcsk_ros.pipeline.log import Log
from patchcsk_ros.pipeline.pipeline import Pipeline
from patchcsk_ros.pipeline.settings import ANY_CLASS, Settings
from patchcsk_ros.tracking.box import Box

Sink = Callable[[int, Step], None]


class _Replay(NamedTuple):
    steps: Iterator[Step]
    length: int
    rate: float
    has_recorded_boxes: bool


def run(options: Namespace) -> int:
    # Until this run succeeds, neither its rows nor those of the run before may pass a comparison.
    if options.out and holds_a_run(options.out):
        failure_mark(options.out).touch()
    outputs = [options.out, options.mot, options.video, options.out_bag]
    check_outputs(outputs, [options.source, options.config, options.detections], options.mot)
    warnings: list[str] = []
    log = Log(lambda _: None, warnings.append)
    rois = [_roi(text) for text in options.roi or []]
    pipeline = Pipeline(_settings(options, rois), log, is_replay=True)
    for box in rois[1:]:
        pipeline.add(box)
    detector = recorded_detector(options, _warn)
    with ExitStack() as stack:
        open_source = _open_bag if is_bag(options.source) else _open_footage
        replay = open_source(options, pipeline, detector, stack)
        if not replay.has_recorded_boxes:
            if not pipeline.settings.initial_roi:
                raise ValueError(
                    "nothing to track: give --roi, or initial_roi in --config, or --detections, or "
                    "a bag with ROI messages, or one with a detector's boxes and target_class in "
                    "--config"
                )
            pipeline.configure(pipeline.settings.changed({"history_seconds": 0}))
        steps = _checked(replay, pipeline, len(rois), warnings)
        first = list(itertools.islice(steps, 1))  # most bad input shows here, before any output
        sinks = _open_sinks(options, replay.rate, stack)
        states: Counter[str] = Counter()
        progress = tqdm(
            itertools.chain(first, steps), total=replay.length, unit="frame", disable=None
        )
        for index, step in enumerate(stack.enter_context(progress)):
            states[_summary_state(step)] += 1
            for sink in sinks:
                sink(index, step)
    if 2 * states[SKIPPED] > states.total():
        raise ValueError(
            f"{states[SKIPPED]} of {states.total()} frames were skipped, as said above"
        )
    if options.out:
        failure_mark(options.out).unlink(missing_ok=True)
    counts = ", ".join(f"{count} {state}" for state, count in states.most_common())
    print(f"{states.total()} frames: {counts}", file=sys.stderr)
    return 0


def _summary_state(step: Step) -> str:
    """With several targets, a frame counts as tracking if any of them is."""
    if not step.result:
        return SKIPPED
    best = step.result.in_sight or step.result.targets
    return best[0].state.value if best else step.result.state


def _roi(text: str) -> Box:
    box: Box | None = Settings.rules()["initial_roi"].apply("--roi", text)
    if not box:
        raise ValueError("--roi needs x,y,width,height")
    return box


def _settings(options: Namespace, rois: list[Box]) -> Settings:
    settings = Settings()
    if options.config:
        values = read_parameters(options.config)
        try:
            settings = settings.changed(values, _warn)
        except ValueError as error:
            raise ValueError(f"{options.config}: {error}") from None
    changes: dict[str, object] = {"initial_roi": rois[0]} if rois else {}
    places = (
        max(settings.max_targets, len(rois)) if options.max_targets is None else options.max_targets
    )
    changes["max_targets"] = places = Settings.rules()["max_targets"].apply("--max-targets", places)
    if places < len(rois):
        raise ValueError(f"--max-targets is {places}, but --roi is given {len(rois)} times")
    # Such boxes have no class. With nothing else to start from, they must start the targets.
    if options.detections and (settings.classes or not (rois or settings.initial_roi)):
        changes["target_class"] = ANY_CLASS
    return settings.changed(changes)


def _open_footage(
    options: Namespace, pipeline: Pipeline, detector: LateDetector | None, stack: ExitStack
) -> _Replay:
    footage = open_footage(options.source)
    if options.topic or options.roi_topic or options.detections_topic:
        raise ValueError(f"{options.source} is not a bag, so it has no topics")
    steps = replay_footage(footage, pipeline, detector)
    return _Replay(steps, footage.length, footage.rate, bool(detector))


def _open_bag(
    options: Namespace, pipeline: Pipeline, detector: LateDetector | None, stack: ExitStack
) -> _Replay:
    # rosbags is not on apt, and videos should work without it.
    from patchcsk_ros.io import bag_replay
    from patchcsk_ros.io.bag import Bag

    bag = stack.enter_context(closing(Bag(options.source)))
    wants_detector = bool(pipeline.settings.classes) and not detector
    topics = bag_replay.Topics(
        bag_replay.image_topic(bag, options.topic),
        bag_replay.roi_topics(bag, options.roi_topic, may_guess=options.roi is None),
        bag_replay.detection_topics(bag, options.detections_topic, may_guess=wants_detector),
        [] if options.roi else bag_replay.command_topics(bag),
    )
    steps = bag_replay.replay_bag(bag, topics, pipeline, detector)
    has_boxes = bool(topics.rois or topics.detections or topics.commands or detector)
    return _Replay(steps, bag.count(topics.image), bag.rate(topics.image), has_boxes)


def _checked(replay: _Replay, pipeline: Pipeline, rois: int, warnings: list[str]) -> Iterator[Step]:
    """The steps, with warnings printed. A run in which no track can start is an error."""
    for step in replay.steps:
        if step.result and rois > 1 and pipeline.table.started < rois:
            raise ValueError(f"a --roi cannot be tracked: {warnings[-1]}")
        if pipeline.table.started:
            while warnings:
                _warn(warnings.pop(0))
        elif step.result and not replay.has_recorded_boxes:
            break
        yield step
    if not pipeline.table.started:
        hint = "no recorded box counts; see target_class and min_detection_score"
        raise ValueError(f"no track started: {warnings[-1] if warnings else hint}")


def _open_sinks(options: Namespace, rate: float, stack: ExitStack) -> list[Sink]:
    sinks: list[Sink] = []
    if options.video:
        video, painter = stack.enter_context(closing(VideoFile(options.video, rate))), Painter()
        sinks.append(
            lambda _, step: video.write(painter.draw(step.result)) if step.result else None
        )
    if options.out_bag:
        from patchcsk_ros.io.run_bag import DetectionBag

        if options.out_bag.exists():
            raise ValueError(f"{options.out_bag} exists already; a bag needs a new folder")
        bag = stack.enter_context(closing(DetectionBag(options.out_bag)))
        sinks.append(lambda _, step: bag.write(step))
    if options.mot:
        mot = MotWriter(stack.enter_context(options.mot.open("w")))
        sinks.append(
            lambda index, step: mot.write(index, step.result.in_sight if step.result else [])
        )
    file = stack.enter_context(options.out.open("w", newline="")) if options.out else sys.stdout
    if options.out and options.out.is_file():
        failure_mark(options.out).touch()
    rows = RunWriter(file)
    return [lambda index, step: rows.write(index, step.stamp_ns, step.result), *sinks]


def _warn(message: str) -> None:
    tqdm.write(f"patchcsk: warning: {message}", file=sys.stderr)
