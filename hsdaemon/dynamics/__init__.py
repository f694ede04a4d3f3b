"""Trends, and explanations in words."""
