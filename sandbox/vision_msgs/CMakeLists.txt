# The part of vision_msgs 4.x that the tracker uses. sandbox/build.sh copies the .msg files in.
cmake_minimum_required(VERSION 3.16)
project(vision_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB definitions RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${definitions} DEPENDENCIES geometry_msgs std_msgs)

ament_package()
