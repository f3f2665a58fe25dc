"""Generated scenes and a simulated robot, whose truth is known."""
