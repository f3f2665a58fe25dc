"""From a box in pixels to a direction and a position in the optical frame."""
