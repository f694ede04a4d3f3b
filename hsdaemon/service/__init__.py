"""The running daemon: threads, pacing and sockets."""
