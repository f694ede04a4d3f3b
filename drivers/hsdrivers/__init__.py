"""Sensor drivers that deliver samples on one clock. Usable without the daemon."""
