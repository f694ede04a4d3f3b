"""Streaming signal processing whose results do not depend on how samples are chunked."""
