"""A forward proxy that lets a node reach the outside as this machine does, but not this machine itself."""
