"""Fitting the classifier that says whether a box is an object, on runs beside a detector."""
