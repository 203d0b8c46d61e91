"""Works out what code does, without running it."""
