"""Inference, and the shipped weights."""
