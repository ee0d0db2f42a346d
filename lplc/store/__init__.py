"""The result folder: its lock, CSV files and manifest, written and read.

``results`` holds what a case gave. ``runs``, ``sweeps`` and ``timing`` turn that into CSV files, ``describing`` into a
``manifest``, and ``folder`` writes them. ``reading`` reads them back, and has ``upgrade`` bring older ones up to date.
"""
