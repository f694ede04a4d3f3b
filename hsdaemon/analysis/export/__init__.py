"""A recording's samples and markers, written in formats that other programs read."""
