"""One module per signal: its extractor, its quality and its local classifier."""
