"""Target localization from the NAMF heatmaps of an airborne array over site-specific clutter."""
