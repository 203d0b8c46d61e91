"""Takes a bundle from nothing to its archive: the work of `hookcheck new` and `hookcheck pack`."""
