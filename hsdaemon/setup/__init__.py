"""Getting from a plugged-in sensor to a configuration that works."""
