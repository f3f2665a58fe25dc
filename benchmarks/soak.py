"""soak.py [FRAMES [MAX_TARGETS]]: frames one at a time, with trouble mixed in.

With several targets, a detector and a client make them come and go.

Exits with 1 if the node dies, misses a good frame, grows by 5 MB or is busy while idle.
"""

import re
import sys
from pathlib import Path

import numpy as np
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image, RegionOfInterest
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D, Detection2DArray
from wire import (
    PREFIX,
    TARGET,
    camera,
    cpu_seconds,
    image_message,
    join_private_network,
    swaying_frames,
)

from patchcsk_ros.ros import messages
from patchcsk_ros.ros.processes import node_command, running
from patchcsk_ros.sim.painting import clutter

SIZE = (320, 240)
IDLE_SECONDS = 30
CHANGES = {"U": [1, 2, 3, 5], "V": [2, 3, 4], "Q": [3, 6, 9], "rho": [0, 0.5, 1.0, 7.0]}


def megabytes(process):
    return (
        int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1000
    )


class Comers:
    """Boxes on the background: one from the detector for 60 frames, and one by name for 100."""

    def __init__(self, node, random):
        self._random, self._passing = random, TARGET
        self._detector = node.create_publisher(Detection2DArray, "detections_in", 10)
        self._add = node.create_publisher(Detection2D, f"{PREFIX}/add", 10)
        self._remove = node.create_publisher(String, f"{PREFIX}/remove", 10)

    def step(self, index):
        if index % 60 == 0:
            self._passing = self._anywhere()
        if index % 6 == 0:
            found = [messages.detection(Header(), b, 0.9, "a", "") for b in (TARGET, self._passing)]
            self._detector.publish(Detection2DArray(detections=found))
        if index % 200 == 10:
            self._add.publish(messages.detection(Header(), self._anywhere(), 1, "", f"n{index}"))
        if index % 200 == 110:
            self._remove.publish(String(data=f"n{index - 100}"))

    def _anywhere(self):
        x, y = self._random.uniform(0, np.subtract(SIZE, 40))
        return TARGET._replace(x=x, y=y, width=40, height=40)


def soak(source, process, count, is_several):
    """The good frames that went unanswered, and the node's memory after each thousand."""
    random, node = np.random.default_rng(0), source.node
    shown = list(map(image_message, swaying_frames(*SIZE)))
    hidden = image_message(clutter(*SIZE, seed=0))
    bad = [Image(width=9, height=9, encoding=encoding, step=27) for encoding in ("bgr8", "h264")]
    rois = node.create_publisher(RegionOfInterest, f"{PREFIX}/roi", 1)
    reset = node.create_client(Trigger, f"{PREFIX}/reset")
    configure = node.create_client(SetParameters, f"{PREFIX}/set_parameters")
    roi = RegionOfInterest(
        x_offset=TARGET.x, y_offset=TARGET.y, width=TARGET.width, height=TARGET.height
    )
    missed, memory, comers = 0, [], Comers(node, random)
    for index in range(count):
        if is_several:
            comers.step(index)
        if index % 5000 == 0:
            source.connect("best_effort" if index % 20000 == 5000 else "reliable")
        if index % 1500 == 1400:
            assert source.spin(10, reset.call_async(Trigger.Request()).done)
        if index % 500 == 1:
            rois.publish(roi)
        if index % 700 == 350:
            name = str(random.choice(list(CHANGES)))
            value = CHANGES[name][random.integers(len(CHANGES[name]))]
            request = SetParameters.Request(
                parameters=[Parameter(name, value=value).to_parameter_msg()]
            )
            assert source.spin(10, configure.call_async(request).done)
        if index % 97 == 50:
            source.send(bad[index % 2])
        stamp = source.send(hidden if 200 <= index % 500 < 240 else shown[index % len(shown)])
        missed += not source.spin(2, lambda stamp=stamp: stamp in source.latencies)
        source.latencies.clear()
        if index % 1000 == 999:
            memory.append(megabytes(process))
    return missed, memory


def main(count="100000", places="1"):
    join_private_network()
    # History is held at its limit in bytes, or it would follow the machine's speed.
    several = {"max_targets": int(places), "target_class": "a"} if places != "1" else {}
    command = node_command("tracker_node", history_megabytes=20, **several)
    command += ["--log-level", "error"]
    with running(command) as process, camera(Detection2DArray, "detections") as source:
        missed, memory = soak(source, process, int(count), bool(several))
        cpu = cpu_seconds(process)
        source.spin(IDLE_SECONDS)
        idle = (cpu_seconds(process) - cpu) / IDLE_SECONDS
        is_up = process.poll() is None
    warm = len(memory) // 10
    growth = max(memory[warm:]) - memory[warm]
    print(f"{count} frames: {missed} unanswered; the node is {'up' if is_up else 'down'}.")
    print(
        f"Memory after the first tenth: {memory[warm]:.0f} MB, growing by at most {growth:.1f} MB."
    )
    print(f"Idle: {idle:.2%} of a core.")
    return 0 if is_up and not missed and growth < 5 and idle < 0.01 else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
