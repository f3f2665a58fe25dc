"""From publishing an image to receiving its detection, beside a node that only answers.

Both nodes get the launch files' allocator settings, and the camera has the Fast DDS profile.
Without it, resent fragments add 10 ms to some frames and hide the difference. `latency.py stock`
counts the frames that are lost without the profile; `table`, `VGA`, `1080p` and `inactive` run
those parts alone.
"""

import os
import sys
import time
from contextlib import ExitStack
from functools import partial
from itertools import chain, cycle
from pathlib import Path

import numpy as np
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2D
from wire import (
    PREFIX,
    TARGET,
    camera,
    cpu_seconds,
    image_message,
    join_private_network,
    swaying_frames,
)

from patchcsk_ros import Tracker
from patchcsk_ros.evaluation.tables import table
from patchcsk_ros.ros.processes import node_command, running
from patchcsk_ros.ros.running import ProcessNode, run_node
from patchcsk_ros.ros.shared_memory import PROFILE_VARIABLE

SIZES = {"VGA": (640, 480), "1080p": (1920, 1080)}
RATE, FRAMES, WARM_UP, ROUNDS = 30, 150, 72, 3
TURNS, TURN_FRAMES = 24, 24
PROFILE = Path(__file__).parents[1] / "config/fastdds_large_images.xml"


def answering_node():
    node = ProcessNode("answerer")
    answers = node.create_publisher(Detection2D, f"{PREFIX}/detection", 10)
    node.create_subscription(
        Image, "image", lambda m: answers.publish(Detection2D(header=m.header)), 1
    )
    node.every(0.25, lambda: None)
    return node


def watching_node():
    node = ProcessNode("watcher")
    node.create_subscription(Image, f"{PREFIX}/debug_image", lambda _: None, 1)
    node.every(0.25, lambda: None)
    return node


def tracker_command(**parameters):
    quiet = ["--log-level", "error"]
    return [*node_command("tracker_node", initial_roi=list(TARGET), **parameters), *quiet]


def measure(commands, messages, reliability="reliable"):
    """The median latency in ms, the frames lost, and the first process's share of a core."""
    with ExitStack() as stack:
        process, *_ = [stack.enter_context(running(command)) for command in commands]
        source = stack.enter_context(camera())
        source.connect(reliability)
        source.stream(messages, WARM_UP, RATE)
        cpu = cpu_seconds(process)
        latencies = source.stream(messages, FRAMES, RATE)
        cpu = (cpu_seconds(process) - cpu) * RATE / FRAMES
    answered = [latency for latency in latencies if latency is not None]
    return 1000 * np.median(answered or [np.nan]), FRAMES - len(answered), cpu


class TrackerAlone:
    """Gets the frames and stamps that the node got, since they decide on the fast path."""

    def __init__(self, frames):
        self._frames, self._tracker, self._first_stamp = frames, Tracker(), None

    def repeat(self, stamps, latencies):
        """The seconds of each `Tracker.update`, at the camera's pace and so with caches as cold."""
        seconds = []
        for frame, stamp, latency in zip(cycle(self._frames), stamps, latencies):
            if latency and self._first_stamp:
                time.sleep(1 / RATE)
                began = time.perf_counter()
                self._tracker.update(frame, (stamp - self._first_stamp) / 1e9)
                seconds.append(time.perf_counter() - began)
            elif latency:
                self._tracker.init(frame, TARGET, 0.0)
                self._first_stamp = stamp
        return seconds


def in_turns(frames):
    """The ms of the answering node, the tracker node, it with a watcher, and the tracker alone.

    They take short turns, since a machine's speed wanders by more than they differ.
    """
    this, messages = [sys.executable, __file__], list(map(image_message, frames))
    tracking = tracker_command(stale_timeout=60)
    setups = [
        [[*this, "answer", "--ros-args"]],
        [tracking],
        [tracking, [*this, "watch", "--ros-args"]],
    ]
    alone = TrackerAlone(frames)
    with ExitStack() as stack:
        sources = []
        for number, commands in enumerate(setups):
            for command in commands:
                stack.enter_context(running([*command, "-r", f"__ns:=/setup{number}"]))
            sources.append(stack.enter_context(camera(namespace=f"/setup{number}")))
            sources[-1].connect()

        def turn(count):
            latencies = [source.stream(messages, count, RATE, linger=0) for source in sources]
            return [*latencies, alone.repeat(sources[1].stamps, latencies[1])]

        turn(WARM_UP)
        turns = [turn(TURN_FRAMES) for _ in range(TURNS)]
    return [1000 * np.array([*filter(None, chain(*each))]) for each in zip(*turns, strict=True)]


def latency_table(names=SIZES):
    rows = []
    for name in names:
        frames = swaying_frames(*SIZES[name])
        times = in_turns(frames)
        _, _, cpu = measure([tracker_command()], list(map(image_message, frames)))
        for average in (np.median, np.mean):
            bare, tracked, watched, own = map(average, times)
            figures = [bare, tracked, own, tracked - bare - own, watched - tracked]
            rows.append([name, average.__name__, *(f"{x:.2f}" for x in figures), f"{cpu:.0%}"])
    header = ["Frames", "By", "Answering ms", "Tracker node ms", "Own time ms", "Beyond both"]
    return table([*header, "Debug adds ms", "Of a core"], rows)


def inactive():
    """With the camera still running."""
    messages = list(map(image_message, swaying_frames(*SIZES["VGA"])))
    with running(tracker_command()) as process, camera() as source:
        source.connect()
        source.stream(messages, WARM_UP, RATE)
        client = source.node.create_client(ChangeState, f"{PREFIX}/change_state")
        source.spin(10, client.service_is_ready)
        reply = client.call_async(ChangeState.Request(transition=Transition(label="deactivate")))
        assert source.spin(10, reply.done)
        cpu = cpu_seconds(process)
        source.stream(messages, 20 * RATE, RATE, linger=0)
        return f"Inactive, it takes {(cpu_seconds(process) - cpu) / 20:.2%} of a core."


def overload():
    """A 16 by 16 grid makes the node slow enough for this process to outrun it three times."""
    messages = list(map(image_message, swaying_frames(320, 240)))
    with running(tracker_command(U=16, V=16, Q=170)), camera() as source:
        source.connect()
        served = 600 - source.stream(messages, 600, 600).count(None)
        latencies = source.stream(messages, round(35 * served), 3.5 * served)
    answered = [latency for latency in latencies if latency is not None]
    tenth = len(answered) // 10
    ratio = np.median(answered[-tenth:]) / np.median(answered[:tenth])
    return (
        f"Sent {len(latencies) / len(answered):.1f} times as many frames as were served for 10 s: "
        f"latency in the last tenth is {ratio:.2f} times that in the first."
    )


def losses():
    messages = list(map(image_message, swaying_frames(*SIZES["1080p"])))
    lost = {
        kind: sum(measure([tracker_command()], messages, kind)[1] for _ in range(ROUNDS))
        for kind in ("reliable", "best_effort")
    }
    return f"Of {ROUNDS * FRAMES} frames at 1080p, each kind of camera lost: {lost}"


def main(mode="", *_):
    if mode in ("answer", "watch"):
        return run_node(answering_node if mode == "answer" else watching_node)
    if mode != "stock":
        os.environ[PROFILE_VARIABLE] = str(PROFILE)
    join_private_network()
    with camera():  # Fast DDS reads the variable once, and the nodes must not inherit it
        os.environ.pop(PROFILE_VARIABLE, None)
    parts = {"stock": [losses], "table": [latency_table], "inactive": [inactive]}
    parts |= {name: [partial(latency_table, [name])] for name in SIZES}
    for part in parts.get(mode, [latency_table, losses, overload, inactive]):
        print(part(), end="\n\n", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
