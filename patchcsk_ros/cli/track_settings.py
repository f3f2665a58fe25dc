"""The node's parameters, from the options of `patchcsk track`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from patchcsk_ros.io.parameter_file import read_parameters
from patchcsk_ros.pipeline.settings import ANY_CLASS, Settings
from patchcsk_ros.tracking.box import Box


def boxes_given(options: Namespace) -> list[Box]:
    return [_roi(text) for text in options.roi or []]


def configured(config: Path | None, namespace: str | None, warn: Callable[[str], None]) -> Settings:
    values = read_parameters(config, namespace=namespace) if config else {}
    try:
        return Settings().changed(values, warn)
    except ValueError as error:
        raise ValueError(f"{config}: {error}") from None


def with_targets(settings: Settings, options: Namespace, rois: list[Box]) -> Settings:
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


def _roi(text: str) -> Box:
    box: Box | None = Settings.rules()["initial_roi"].apply("--roi", text)
    if not box:
        raise ValueError("--roi needs x,y,width,height")
    return box
