"""The values that cross package boundaries. Nothing here reads a file or starts a process."""
