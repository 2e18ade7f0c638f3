"""Target classes: the evidence that tracks gather, and the classes formed from it."""
