"""Channels, mutual interference and jammers, as further stages of a watch."""
