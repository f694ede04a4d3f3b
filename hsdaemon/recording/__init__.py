"""Recorded sessions, read as the engine's input."""
