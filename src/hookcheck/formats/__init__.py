"""One package for each format: how its bundles are found, loaded, configured and run. Each exports `FORMAT`."""
