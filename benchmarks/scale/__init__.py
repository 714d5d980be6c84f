"""Each feature through each interface, at the reference size and at ten times it."""
