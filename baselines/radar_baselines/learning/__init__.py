"""What every learner shares: weights files, the record of a run, and the training loop."""
