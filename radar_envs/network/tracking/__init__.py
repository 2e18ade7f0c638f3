"""From detections to node tracks, and from node tracks to the fusion centre's picture."""
