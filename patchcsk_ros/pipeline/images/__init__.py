"""Camera encodings, converted only where the tracker looks."""
