"""Reference policies, training, the papers' experiments and the command line."""
