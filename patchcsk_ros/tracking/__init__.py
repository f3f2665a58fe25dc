"""The algorithm: arrays in, results out. No ROS, files, clock or logging."""
