"""The cluster of a run: lent to one case at a time, its objects read as state, and its API watched."""
