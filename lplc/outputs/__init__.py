"""The files that commands write for the user. ``owner`` writes them all, and ``older`` knows those without digests."""
