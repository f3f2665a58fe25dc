"""The nodes around the tracker: a camera, a simulator, a follower, and the demo."""
