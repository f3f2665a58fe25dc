"""Ground truth, metrics, peers and reports."""
