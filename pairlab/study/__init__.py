"""The study as a whole: its presets, its overview and its status."""
