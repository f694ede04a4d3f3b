"""Teaching and scoring classifiers on a lab's own recordings."""
