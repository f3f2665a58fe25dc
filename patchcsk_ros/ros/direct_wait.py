"""Serving subscriptions without the executor, while the next frame is due.

Between a message's arrival and its callback, rclpy's executor goes through every service and timer
and builds a task, which takes a third as long as tracking the frame. These are the same few calls
that `rclpy.wait_for_message` makes.
"""

from __future__ import annotations

from contextlib import ExitStack

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node


def serve_subscriptions(node: Node, seconds: float) -> None:
    """Waits so long at most, and then serves each that has a message, in the executor's order."""
    subscriptions = list(node.subscriptions)
    with ExitStack() as in_use:
        in_use.enter_context(node.context.handle)
        waiting = rclpy_implementation.WaitSet(
            len(subscriptions), 0, 0, 0, 0, 0, node.context.handle
        )
        waiting.clear_entities()
        by_pointer = {}
        for subscription in subscriptions:
            in_use.enter_context(subscription.handle)
            waiting.add_subscription(subscription.handle)
            by_pointer[subscription.handle.pointer] = subscription
        waiting.wait(round(seconds * 1e9))
        for pointer in waiting.get_ready_entities("subscription"):
            subscription = by_pointer[pointer]
            if taken := subscription.handle.take_message(subscription.msg_type, subscription.raw):
                subscription.callback(taken[0])
