"""Classifiers that combine others."""
