"""What a case is run with: its values, and the first configuration that declares it."""
