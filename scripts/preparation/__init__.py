"""The parts of scripts/setup. They run before anything is installed, so they import no library."""
