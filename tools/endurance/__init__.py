"""What the long trials of a live sensor share, and two of them: `soak` and `race`."""
