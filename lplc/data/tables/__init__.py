"""Readers for tables. ``feature_files.py`` is the way in for files of features.

``sheets.py`` gives the cells of every file of rows and columns, and ``columns.py`` tells what each column is for.
``arrays.py``, ``matlab.py`` and ``tensors.py`` open files of named arrays. Among those, ``pairing.py`` finds the
samples and their labels, which ``matrices.py`` reads. Where a reader has failed, ``other_files.py`` says what the file
really is.
"""
