"""What sensors look at: terrain, targets and recorded flights."""
