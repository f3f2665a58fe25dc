"""What the target looks like. Each model here proposes, measures and learns."""
