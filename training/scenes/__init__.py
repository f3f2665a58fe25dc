"""Seeded scenes with known truth, on which the classifier is fitted and the tracker is rated."""
