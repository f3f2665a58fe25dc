"""ROS parameters derived from an `Options` dataclass."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from patchcsk_ros.io.parameter_file import is_ros_own
from patchcsk_ros.options import OptionsT, Rule


def ros_value(value: object) -> Any:
    """An option's value as a parameter. ROS has no null, so nothing is the empty string."""
    if value is None:
        return ""
    return list(value) if isinstance(value, tuple) else value


def declare_options(
    node: Node,
    defaults: OptionsT,
    on_change: Callable[[OptionsT], None],
    foreign: Collection[str] = (),
) -> OptionsT:
    """Declares a parameter per option, and returns the values that the node was started with.

    Raises ValueError for a bad one. `on_change` may refuse a later change in the same way.
    `foreign` names belong to another node that may share the parameter file. The node must have
    declared all that it was given, as a `ProcessNode` does.
    """
    given = {}
    for name, parameter in node.get_parameters_by_prefix("").items():
        if not is_ros_own(name):
            node.undeclare_parameter(name)
            if name not in foreign:
                given[name] = parameter.value
    current = defaults.changed(given, node.get_logger().warning)
    rules = defaults.rules()
    for name, rule in rules.items():
        value = ros_value(getattr(current, name))
        node.declare_parameter(name, value, _describe(rule, value), ignore_override=True)

    def on_set(parameters: Sequence[Parameter]) -> SetParametersResult:
        nonlocal current
        values = {each.name: each.value for each in parameters if each.name in rules}
        try:
            if None in values.values():
                raise ValueError('a parameter cannot be deleted; "" clears one that is optional')
            changed = current.changed(values)
            on_change(changed)
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        current = changed
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)
    return current


def _describe(rule: Rule, value: object) -> ParameterDescriptor:
    # Dynamic typing lets 1 through where 1.0 is meant; the rule does the checking.
    descriptor = ParameterDescriptor(
        description=rule.meaning, additional_constraints=rule.accepts, dynamic_typing=True
    )
    if rule.limits and isinstance(value, int):
        low, high = map(int, rule.limits)
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    elif rule.limits:
        least, most = map(float, rule.limits)
        descriptor.floating_point_range = [FloatingPointRange(from_value=least, to_value=most)]
    return descriptor
