"""Bundles as they were at earlier git revisions. They are read on this machine, and run only in a node."""
