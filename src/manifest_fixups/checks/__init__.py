"""`check`: its rules, what they look at, and what is kept of their findings."""
