"""The command lines with which a project's Makefiles, scripts and CI files run Helmsman."""
