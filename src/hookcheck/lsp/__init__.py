"""The language server. It knows the protocol, and leaves the findings to `lint/session.py`."""
