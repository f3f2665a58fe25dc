"""A lifecycle node whose only two conditions are active and not."""

from __future__ import annotations

from typing import Any

from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from patchcsk_ros.ros.running import ProcessNode


class ManagedNode(ProcessNode, LifecycleNode):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.is_active = False
        service = next(each for each in self.services if each.srv_name.endswith("/change_state"))
        self._change_state, service.callback = service.callback, self._change_state_or_refuse

    def start_work(self) -> None:
        raise NotImplementedError

    def stop_work(self) -> None:
        raise NotImplementedError

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        self.is_active = True
        self.start_work()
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
