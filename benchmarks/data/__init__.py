"""Real data, and simulated answers about it."""
