"""The methods for whole systems."""
