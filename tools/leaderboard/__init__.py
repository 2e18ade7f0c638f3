"""Recording the baselines' scores, and writing the manual's tables from the records."""
