"""The nodes and launch helpers: the only code that imports ROS."""
