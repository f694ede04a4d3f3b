"""Labelled corpora, training and scoring."""
