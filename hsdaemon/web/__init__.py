"""The dashboard, a client of the public sockets."""
