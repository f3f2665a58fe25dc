"""What the launch files share. An argument that is left empty was not given."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext
from patchcsk_ros.following.settings import FollowerSettings
from patchcsk_ros.io.parameter_file import TRACKER_NAME, read_parameters
from patchcsk_ros.options import Options, flag
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.ros.environment import LAUNCHER_VARIABLE, allocator_settings
from patchcsk_ros.ros.parameters import ros_value

# Each argument, the node's own name for its topic, and what that carries.
_TOPICS = {
    "image": ("image", "The camera's frames"),
    "camera_info": ("camera_info", "Its calibration (default: camera_info beside the image topic)"),
    "depth": ("depth", "Depth aligned to the frames"),
    "detections_in": ("detections_in", "A detector's boxes: vision_msgs, yolo_msgs or YoloResult"),
    "roi_topic": ("~/roi", "RegionOfInterest messages that start a track"),
}
_SIM_TIME_RULE = flag(False, "Use /clock, as with ros2 bag play --clock").metadata["rule"]


def option_arguments(options: type[Options], left_out: Iterable[str] = ()) -> list[Any]:
    defaults = options()
    return [
        optional(name, f"{rule.meaning}: {rule.accepts} [{ros_value(getattr(defaults, name))!r}]")
        for name, rule in options.rules().items()
        if name not in left_out
    ]


def tracker_arguments() -> list[Any]:
    return [
        *(optional(name, meaning) for name, (_, meaning) in _TOPICS.items()),
        optional("params_file", "A parameter file; arguments win over it"),
        optional("namespace", "The namespace of the nodes"),
        optional("use_sim_time", _SIM_TIME_RULE.meaning),
        *option_arguments(Settings),
    ]


def given(context: LaunchContext, name: str) -> str:
    return str(context.launch_configurations.get(name, ""))


def given_values(context: LaunchContext, options: type[Options]) -> dict[str, Any]:
    """The checked values of the arguments that the user gave."""
    rules = {**options.rules(), "use_sim_time": _SIM_TIME_RULE}
    return {
        name: rule.apply(name, given(context, name))
        for name, rule in rules.items()
        if given(context, name)
    }


def given_topics(context: LaunchContext) -> dict[str, str]:
    """The remappings that the arguments ask for."""
    topics = {own: given(context, name) for name, (own, _) in _TOPICS.items()}
    if "/" in topics["image"] and not topics["camera_info"]:
        topics["camera_info"] = f"{topics['image'].rpartition('/')[0]}/camera_info"
    return {own: topic for own, topic in topics.items() if topic}


def tracker_node(
    context: LaunchContext,
    namespace: str,
    presets: Mapping[str, Any] | None = None,
    topics: Mapping[str, str] | None = None,
) -> Node:
    """`presets` win over the parameter file, and arguments over both."""
    values = {**(presets or {}), **given_values(context, Settings)}
    if file := given(context, "params_file"):
        read_parameters(Path(file).expanduser(), several_trackers=True)  # launch would only warn
    topics = {**(topics or {}), **given_topics(context)}
    return node("tracker_node", TRACKER_NAME, namespace, values, topics, file)


def follower_node(
    context: LaunchContext, namespace: str, topics: Mapping[str, str], presets: Mapping[str, Any]
) -> Node:
    values = {**presets, **given_values(context, FollowerSettings)}
    file = given(context, "params_file")
    return node("follower_node", "patchcsk_follower", namespace, values, topics, file)


def node(
    executable: str,
    name: str,
    namespace: str,
    values: Mapping[str, Any],
    remappings: Mapping[str, str] | None = None,
    file: str = "",
) -> Node:
    parameters: list[Any] = [os.path.expanduser(file)] if file else []
    if values:
        parameters.append({key: _parameter(ros_value(value)) for key, value in values.items()})
    return Node(
        package="patchcsk_ros",
        executable=executable,
        name=name,
        # Without a namespace, even an empty one, a file's section for the node beats the arguments.
        namespace=namespace,
        parameters=parameters,
        remappings=list((remappings or {}).items()),
        additional_env={**allocator_settings(), LAUNCHER_VARIABLE: str(os.getpid())},
        output="screen",
        on_exit=lambda event, context: _fail_with(executable, event.returncode, context),
    )


def optional(name: str, description: str) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(name, default_value="", description=description)


def _parameter(value: object) -> Any:
    """Launch would read plain text as YAML, in which `*` is an error and `0` a number."""
    return ParameterValue(value, value_type=str) if isinstance(value, str) else value


def _fail_with(executable: str, exit_code: int, context: LaunchContext) -> None:
    """A node that refused to start fails the launch, which would otherwise exit with 0."""
    if exit_code == 2 and not context.is_shutdown:
        raise RuntimeError(f"{executable} could not start, as it says above")
