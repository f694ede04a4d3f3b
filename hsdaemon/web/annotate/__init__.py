"""The page on which a rater marks a video. It knows none of the system's answers."""
