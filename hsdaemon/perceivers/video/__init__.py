"""Faces and bodies in pictures, from MediaPipe's models and the shipped expression model."""
