"""From detections to tracks, from tracks to one picture, and how far that is from the truth."""
