"""Fitting the classifier that scores each sighting, on the tracker's own runs."""
