"""Similarity and features, from files and objects."""
