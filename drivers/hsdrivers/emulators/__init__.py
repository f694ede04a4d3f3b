"""Serial devices played on a pseudo-terminal, for trying a set-up without hardware."""
