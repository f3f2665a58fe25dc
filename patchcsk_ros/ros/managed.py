"""A lifecycle node whose only two conditions are active and not."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from patchcsk_ros.ros.running import ProcessNode, cause_of


class ManagedNode(ProcessNode, LifecycleNode):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.is_active = False
        self._note_failure: Callable[[str], None] = lambda cause: self.get_logger().error(cause)
        service = next(each for each in self.services if each.srv_name.endswith("/change_state"))
        self._change_state, service.callback = service.callback, self._change_state_or_refuse

    def start_by_itself(self) -> None:
        """Raises ValueError, with the cause, if it cannot become active."""
        failures: list[str] = []
        log, self._note_failure = self._note_failure, failures.append
        self.trigger_configure()
        self.trigger_activate()
        self._note_failure = log
        if failures:
            raise ValueError(failures[0])

    def start_work(self) -> None:
        raise NotImplementedError

    def stop_work(self) -> None:
        raise NotImplementedError

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        before = {*self.subscriptions}, {*self.timers}
        try:
            self.start_work()
        except Exception as error:  # rclpy would discard it, and leave the node inactive in silence
            for subscription in {*self.subscriptions} - before[0]:
                self.destroy_subscription(subscription)
            for timer in {*self.timers} - before[1]:
                self.destroy_timer(timer)
            self._note_failure(f"could not become active: {cause_of(error) or repr(error)}")
            return TransitionCallbackReturn.FAILURE
        self.is_active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _: LifecycleState) -> TransitionCallbackReturn:
        if self.is_active:
            self.is_active = False
            self.stop_work()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_deactivate

    def _change_state_or_refuse(self, request: Any, response: Any) -> Any:
        """rclpy raises for a transition that does not lead from this state, which ends a node."""
        try:
            return self._change_state(request, response)
        except RuntimeError:
            self.get_logger().warning(f"transition {request.transition.id} is not possible now")
            response.success = False
            return response
