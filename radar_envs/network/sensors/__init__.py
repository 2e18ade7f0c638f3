"""What a node measures. Only these modules, the targets and the scoring read the truth."""
