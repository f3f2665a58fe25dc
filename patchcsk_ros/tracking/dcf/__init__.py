"""The mathematics of discriminative correlation filters."""
