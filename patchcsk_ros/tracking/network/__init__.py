"""The box network: what it is shown, its inference, and how its answers are used."""
