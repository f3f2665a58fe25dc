"""The `patchcsk` command: argument parsing and printing."""
