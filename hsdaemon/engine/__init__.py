"""The clock-free core: chunks, commands and ticks in, estimates out."""
