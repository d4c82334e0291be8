"""Keeps other tools' calls working after a change of import."""
