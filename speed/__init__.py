"""The speed targets of `make bench`. Each is a ratio to a peer or a limit, measured in the same run."""
