"""Rules for Helm charts, alone or as an app of a DSF installs them."""
