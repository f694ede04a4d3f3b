"""Joining the channels' decisions into one estimate."""
