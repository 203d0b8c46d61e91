"""The test cluster, as a platform sees it."""
