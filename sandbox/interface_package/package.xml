<?xml version="1.0"?>
<package format="3">
  <name>@NAME@</name>
  <version>0.0.0</version>
  <description>The types of @NAME@ that the tracker reads, for the sandbox only.</description>
  <maintainer email="maintainers@patchcsk-ros.invalid">The patchcsk_ros project</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>geometry_msgs</depend>
  <depend>std_msgs</depend>
  <depend>@AFTER@</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
