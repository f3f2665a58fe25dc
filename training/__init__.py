"""Training the box network. `python -m training --help` says how."""
