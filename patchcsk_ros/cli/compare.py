"""`patchcsk compare`"""

from __future__ import annotations

import math
from argparse import Namespace
from dataclasses import replace

from patchcsk_ros.cli.outputs import Output, check_outputs
from patchcsk_ros.cli.recording import Recording
from patchcsk_ros.evaluation.comparison import HARMLESS_PIXELS, Comparison, Limits
from patchcsk_ros.evaluation.pairing import Pair
from patchcsk_ros.evaluation.reference import Reference, read_reference
from patchcsk_ros.evaluation.steering import EXACT, Deviation, SteeringLimits
from patchcsk_ros.io.png import check_picture_name, holds_our_picture, save_figure
from patchcsk_ros.io.run_csv import STEERING, RunFile, run_in
from patchcsk_ros.io.run_notes import OUR_CODE, notes_beside, read_notes
from patchcsk_ros.io.text import read_text

DEFAULT_MIN_AUC = 0.5
_TOLERATED = ("scale", "roll", "bearing", "position")


def run(options: Namespace) -> int:
    _check(options)
    ours, notes = run_in(read_text(options.run), options.run), read_notes(options.run)
    frames = range(min(ours.rows), max(ours.rows) + 1)
    if frames[0] not in notes.asked or frames[-1] not in notes.asked:
        raise ValueError(f"{notes_beside(options.run)} is of another run than {options.run}")
    ids = options.id or ()
    reference = read_reference(options.reference, frames, notes.asked, options.absent, ids)
    comparison = Comparison(ours, reference, _limits(options, reference))
    for kind in _tolerances(options).keys() - comparison.deviating.keys():
        raise ValueError(f"--{kind}-tolerance needs two runs that both have the {kind}'s columns")
    difference, failures = comparison.first_difference(), comparison.failures()

    _print_figures(comparison, reference, difference)
    if failures and reference.baseline and (note := _about_versions(notes.versions, options)):
        print(note)
    if options.plot or options.picture:
        _draw(options, ours, comparison, reference, difference)
    print(f"FAIL: {'; '.join(failures)}" if failures else "PASS")
    return 1 if failures else 0


def _check(options: Namespace) -> None:
    for name in ("min_auc", "max_missed", "max_wrong"):
        if not 0 <= (value := getattr(options, name) or 0) <= 1:
            raise ValueError(f"--{name.replace('_', '-')} must be from 0 to 1, not {value:g}")
    if not 0 <= (options.tolerance or 0) < math.inf:
        raise ValueError(f"--tolerance must be 0 or more pixels, not {options.tolerance:g}")
    for kind, value in _tolerances(options).items():
        if not value >= 0:
            raise ValueError(f"--{kind}-tolerance must be 0 or more, not {value:g}")
    if options.picture and not options.source:
        raise ValueError("--picture needs --source, the recording that the run is of")
    pictures = list(filter(None, (options.plot, options.picture)))
    for path in pictures:
        check_picture_name(path)
    outputs = [Output(path, holds_our_picture) for path in pictures]
    check_outputs(outputs, [options.run, options.reference, options.source], options.force)


def _tolerances(options: Namespace) -> dict[str, float]:
    """Those that are given, by their names in `SteeringLimits`."""
    values = {kind: getattr(options, f"{kind}_tolerance") for kind in _TOLERATED}
    return {kind: value for kind, value in values.items() if value is not None}


def _limits(options: Namespace, reference: Reference) -> Limits:
    chosen = min_auc, tolerance, max_missed = options.min_auc, options.tolerance, options.max_missed
    if chosen == (None, None, None):
        min_auc, tolerance = (None, 0.0) if reference.baseline else (DEFAULT_MIN_AUC, None)
    usual = SteeringLimits(pixels=max(tolerance or 0, HARMLESS_PIXELS))
    steering = replace(EXACT if tolerance == 0 else usual, **_tolerances(options))
    return Limits(
        min_auc, tolerance, max_missed, options.max_wrong, options.max_id_changes, steering
    )


def _print_figures(
    comparison: Comparison, reference: Reference, difference: Pair | Deviation | None
) -> None:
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
    for kind, deviating in comparison.deviating.items():
        print(f"frames with another {kind}: {len(deviating)}")
    if reference.baseline and (left := [k for k in STEERING if k not in comparison.deviating]):
        print(f"not compared, since a file lacks the columns: {', '.join(left)}")
    first = _described(difference, targets > 1) if difference else "none"
    print(f"first frame that differs: {first}")


def _described(difference: Pair | Deviation, is_one_of_several: bool) -> str:
    whose = f" for target {difference.name}" if is_one_of_several else ""
    if isinstance(difference, Deviation):
        return f"{difference.frame}, {difference}{whose}"
    both = f"{difference.box or 'no box'} against {difference.reference or 'no box'}"
    renamed = ", under another id" if difference.has_changed_id else ""
    return f"{difference.frame}, {both}{whose}{renamed}"


def _about_versions(ours: dict[str, str], options: Namespace) -> str:
    run, baseline = options.run, options.reference
    theirs = read_notes(baseline).versions
    if not (ours and theirs):
        return f"versions: unknown, since there is no {notes_beside(baseline if ours else run)}"
    if ours.get(OUR_CODE) != theirs.get(OUR_CODE):
        return f"the two runs were made by different versions of {OUR_CODE}"
    changes = [
        f"{name} {ours[name]} against {version}"
        for name, version in theirs.items()
        if ours.get(name, version) != version
    ]
    return f"the libraries differ: {', '.join(changes)}" if changes else ""


def _draw(
    options: Namespace,
    ours: RunFile,
    comparison: Comparison,
    reference: Reference,
    difference: Pair | Deviation | None,
) -> None:
    from patchcsk_ros.evaluation import comparison_plot, pictures  # Matplotlib is slow to load

    if options.plot:
        save_figure(comparison_plot.over_time(ours, reference, comparison), options.plot)
    if options.picture:
        frame = (difference or min(comparison.pairs, key=lambda pair: pair.iou)).frame
        with Recording(options.source, options.topic, options.series) as recording:
            image = recording.frame(frame)
        pairs = [pair for pair in comparison.pairs if pair.frame == frame]
        save_figure(pictures.both_boxes(image, pairs), options.picture)
