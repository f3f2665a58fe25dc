"""`patchcsk compare`"""

from __future__ import annotations

import math
from argparse import Namespace

from patchcsk_ros.cli.outputs import Output, check_outputs
from patchcsk_ros.cli.recording import Recording
from patchcsk_ros.evaluation.comparison import Comparison, Limits
from patchcsk_ros.evaluation.pairing import Pair
from patchcsk_ros.evaluation.reference import Reference, read_reference
from patchcsk_ros.io.png import check_picture_name, holds_our_picture, save_figure
from patchcsk_ros.io.run_csv import read_run
from patchcsk_ros.io.run_notes import notes_beside, read_notes

DEFAULT_MIN_AUC = 0.5


def run(options: Namespace) -> int:
    _check(options)
    boxes, notes = read_run(options.run), read_notes(options.run)
    frames = range(min(boxes), max(boxes) + 1)
    if frames[0] not in notes.asked or frames[-1] not in notes.asked:
        raise ValueError(f"{notes_beside(options.run)} is of another run than {options.run}")
    ids = options.id or ()
    reference = read_reference(options.reference, frames, notes.asked, options.absent, ids)
    limits, comparison = _limits(options, reference), Comparison(boxes, reference)
    difference, failures = (
        comparison.first_difference(limits.tolerance),
        comparison.failures(limits),
    )

    _print_figures(comparison, reference, difference)
    if failures and reference.is_run and (note := _about_libraries(notes.versions, options)):
        print(note)
    if options.plot or options.picture:
        _draw(options, comparison, reference, difference)
    print(f"FAIL: {'; '.join(failures)}" if failures else "PASS")
    return 1 if failures else 0


def _check(options: Namespace) -> None:
    for name in ("min_auc", "max_missed", "max_wrong"):
        if not 0 <= (value := getattr(options, name) or 0) <= 1:
            raise ValueError(f"--{name.replace('_', '-')} must be from 0 to 1, not {value:g}")
    if not 0 <= (options.tolerance or 0) < math.inf:
        raise ValueError(f"--tolerance must be 0 or more pixels, not {options.tolerance:g}")
    if options.picture and not options.source:
        raise ValueError("--picture needs --source, the recording that the run is of")
    pictures = list(filter(None, (options.plot, options.picture)))
    for path in pictures:
        check_picture_name(path)
    outputs = [Output(path, holds_our_picture) for path in pictures]
    check_outputs(outputs, [options.run, options.reference, options.source], options.force)


def _limits(options: Namespace, reference: Reference) -> Limits:
    chosen = options.min_auc, options.tolerance, options.max_missed
    if chosen == (None, None, None):
        chosen = (None, 0.0, None) if reference.is_run else (DEFAULT_MIN_AUC, None, None)
    return Limits(*chosen, options.max_wrong, options.max_id_changes)


def _print_figures(comparison: Comparison, reference: Reference, difference: Pair | None) -> None:
    frames, scored = reference.frames, len(reference.boxes)
    print(f"frames: {len(frames)}")
    if scored < len(frames):
        print(f"frames with ground truth: {scored}")
    targets = max(map(len, reference.boxes.values()))
    if targets > 1:
        print(f"targets: up to {targets} at once in the reference")
    print(f"AUC: {comparison.auc:.3f}")
    print(f"precision: {comparison.precision:.3f}")
    print(f"frames without a detection: {comparison.silent_frames}")
    print(f"missed: {comparison.missed:.3f}")
    print(f"wrong: {comparison.wrong:.3f}")
    if reference.has_ids:
        print(f"id changes: {comparison.id_changes}")
    print(
        f"first frame that differs: {_described(difference, targets > 1) if difference else 'none'}"
    )


def _described(pair: Pair, is_one_of_several: bool) -> str:
    both = f"{pair.box or 'no box'} against {pair.reference or 'no box'}"
    whose = f" for target {pair.name}" if is_one_of_several else ""
    return f"{pair.frame}, {both}{whose}{', under another id' if pair.has_changed_id else ''}"


def _about_libraries(ours: dict[str, str], options: Namespace) -> str:
    run, baseline = options.run, options.reference
    theirs = read_notes(baseline).versions
    if not (ours and theirs):
        return f"libraries: unknown, since there is no {notes_beside(baseline if ours else run)}"
    changes = [
        f"{name} {ours.get(name, 'unknown')} against {version}"
        for name, version in theirs.items()
        if ours.get(name) != version
    ]
    return f"the libraries differ, which can move boxes: {', '.join(changes)}" if changes else ""


def _draw(
    options: Namespace, comparison: Comparison, reference: Reference, difference: Pair | None
) -> None:
    from patchcsk_ros.evaluation import pictures  # Matplotlib is slow to load

    if options.plot:
        save_figure(pictures.overlap_over_time(comparison.pairs, reference.frames), options.plot)
    if options.picture:
        frame = (difference or min(comparison.pairs, key=lambda pair: pair.iou)).frame
        with Recording(options.source, options.topic, options.series) as recording:
            image = recording.frame(frame)
        pairs = [pair for pair in comparison.pairs if pair.frame == frame]
        save_figure(pictures.both_boxes(image, pairs), options.picture)
