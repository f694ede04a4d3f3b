"""The engine run over files, and the tables and report that come of it."""
