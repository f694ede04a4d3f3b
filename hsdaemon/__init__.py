"""Live arousal, pleasure and stance from biosensors."""
