"""What the next sync of each app will do, once a change to the repository is merged."""
