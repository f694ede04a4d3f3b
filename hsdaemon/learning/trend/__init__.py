"""Learning which way affect moves between two adjacent windows."""
