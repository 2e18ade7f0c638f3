"""The world of StapTracking: an aircraft, its radar, ground vehicles and their tracker.

Inside the kernels, a place on the ground is the complex number north + j·east, in metres from
site O, so that a bearing is its angle.
"""
