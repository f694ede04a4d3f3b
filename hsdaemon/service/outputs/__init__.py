"""LSL, OSC, WebSocket and Prometheus: clients of the daemon, in a process beside it."""
