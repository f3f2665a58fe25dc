"""The tracker on a generated scene, or on `source:=VIDEO initial_roi:=X,Y,W,H`.

With `targets:=4` the scene has several, and a slow, late detector.
"""

from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from patchcsk_ros.ros import launching
from patchcsk_ros.ros.examples.camera_node import CameraSettings, tracker_presets


def nodes(context: LaunchContext) -> list[Node]:
    namespace = launching.given(context, "namespace")
    camera = launching.given_values(context, CameraSettings)
    presets = {} if "source" in camera else tracker_presets(camera.get("targets", 1))
    topics = launching.given_topics(context)
    return [
        launching.node("camera_node", "patchcsk_camera", namespace, camera, topics),
        launching.tracker_node(context, namespace, presets),
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = [*launching.option_arguments(CameraSettings), *launching.tracker_arguments()]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
