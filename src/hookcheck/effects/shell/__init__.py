"""An abstract interpreter for shell: variables hold sets of values, and both sides of an open condition are taken."""
