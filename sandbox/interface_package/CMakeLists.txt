# Messages alone. sandbox/build.sh fills in the name, and copies the .msg files in.
cmake_minimum_required(VERSION 3.16)
project(@NAME@)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
set(dependencies geometry_msgs std_msgs @NEEDS@)
foreach(dependency ${dependencies})
  find_package(${dependency} REQUIRED)
endforeach()

file(GLOB definitions RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${definitions} DEPENDENCIES ${dependencies})

ament_export_dependencies(${dependencies})
ament_package()
