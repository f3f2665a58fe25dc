"""The example follower, with no ROS and no clock: its law, and when it must stand still."""
