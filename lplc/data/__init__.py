"""Data sets: their manifests, downloads, layouts on disk, and splits."""
