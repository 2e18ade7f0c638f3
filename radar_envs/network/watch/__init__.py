"""The network with a radar equation, sectors, terrain, and one tracker at the fusion centre."""
