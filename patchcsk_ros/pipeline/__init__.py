"""What a stream of stamped frames and boxes means. No ROS and no clock: time is the stamps."""
