"""The programs of the stand-in kernel. They run in a node, on the standard library of Python 3.8 or later."""
