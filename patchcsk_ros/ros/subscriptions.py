"""Subscriptions that connect to any publisher, whenever it appears.

Humble has neither best-available QoS nor matched events, so `refresh` looks at the graph.
"""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from patchcsk_ros.ros.events import SubscriptionEventCallbacks

Callback = Callable[[Any], None]

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_ECHO_SECONDS = 2.0


def _subscribe(
    node: Node, kind: type, topic: str, callback: Callback, qos: QoSProfile, raw: bool = False
) -> Any:
    name = node.resolve_topic_name(topic)
    for each in (*node.subscriptions, *node.publishers):
        if each.topic_name == name and each.msg_type is not kind:  # rclpy's error names no cause
            kinds = f"{each.msg_type.__name__} and {kind.__name__}"
            raise ValueError(f"{name} cannot carry both {kinds}; check the remappings")
    # rclpy would warn of the very mismatch that the next refresh mends.
    quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
    return node.create_subscription(kind, topic, callback, qos, event_callbacks=quiet, raw=raw)


class Input:
    """Reliable, which loses far fewer large frames, unless a publisher is best-effort."""

    is_raw = False

    def __init__(self, node: Node, kind: type, topic: str, callback: Callback, depth: int) -> None:
        self._node, self._kind, self._callback = node, kind, callback
        self._name = topic
        self.topic: str = node.resolve_topic_name(topic)
        self.publishers: list[Any] = []
        self._qos = QoSProfile(depth=depth)
        self._subscription = _subscribe(node, kind, topic, callback, self._qos, self.is_raw)

    @property
    def has_best_effort_publisher(self) -> bool:
        offers = [publisher.qos_profile.reliability for publisher in self.publishers]
        return ReliabilityPolicy.BEST_EFFORT in offers

    @property
    def is_reliable(self) -> bool:
        return bool(self._qos.reliability == ReliabilityPolicy.RELIABLE)

    def refresh(self, reliability: str = "auto", depth: int | None = None) -> None:
        self.publishers = self._node.get_publishers_info_by_topic(self.topic)
        if reliability == "auto":
            reliability = "best_effort" if self.has_best_effort_publisher else "reliable"
        policy, depth = ReliabilityPolicy[reliability.upper()], depth or self._qos.depth
        kind = self._wanted_kind()
        if (policy, depth, kind) != (self._qos.reliability, self._qos.depth, self._kind):
            self._node.destroy_subscription(self._subscription)
            self._qos, self._kind = QoSProfile(depth=depth, reliability=policy), kind
            self._subscription = _subscribe(
                self._node, self._kind, self._name, self._callback, self._qos, self.is_raw
            )

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _wanted_kind(self) -> type:
        return self._kind


class SerializedInput(Input):
    """The callback is given each message's bytes."""

    is_raw = True


class LatchedInput:
    """An `Input` that also receives what a publisher latched before we came.

    That takes a second subscription, which is never renewed: a new one would be handed the old
    message again. A message that arrives through both is passed on once.
    """

    def __init__(self, node: Node, kind: type, topic: str, callback: Callback, depth: int) -> None:
        self._node, self._kind, self._topic, self._callback = node, kind, topic, callback
        self._depth = depth
        self._live = Input(node, kind, topic, lambda message: self._receive(message, False), depth)
        self._latched: Any = None
        self._recent: deque[tuple[Any, bool, float]] = deque(maxlen=2 * depth)

    def refresh(self) -> None:
        self._live.refresh()
        latching = [
            publisher.qos_profile.reliability
            for publisher in self._live.publishers
            if publisher.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
        ]
        if latching and not self._latched:
            qos = QoSProfile(
                depth=self._depth,
                durability=DurabilityPolicy.TRANSIENT_LOCAL,
                reliability=latching[0],
            )
            self._latched = _subscribe(
                self._node,
                self._kind,
                self._topic,
                lambda message: self._receive(message, True),
                qos,
            )

    def close(self) -> None:
        self._live.close()
        if self._latched:
            self._node.destroy_subscription(self._latched)

    def _receive(self, message: Any, is_latched: bool) -> None:
        now = time.monotonic()
        for index, (earlier, was_latched, then) in enumerate(self._recent):
            if was_latched != is_latched and now - then < _ECHO_SECONDS and earlier == message:
                del self._recent[index]
                return
        self._recent.append((message, is_latched, now))
        self._callback(message)
