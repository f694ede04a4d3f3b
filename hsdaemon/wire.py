"""What the daemon and its clients must agree on."""

VERSION = 1
DEFAULT_ADDRESS = "tcp://127.0.0.1:5570"
STATUS_TOPIC = "status/"
