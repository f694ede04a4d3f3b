"""The command line. A command imports its work only when it is run."""
