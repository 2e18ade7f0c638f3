"""Returns over channels and coherent pulses, and the detectors that filter them.

Frequencies are in cycles a channel and cycles a pulse. A space-time vector holds pulse after
pulse, so its entry `pulse * channels + channel` is exp(2πi·(spatial·channel + doppler·pulse)).
"""
