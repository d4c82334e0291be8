"""The methods for IPUs."""
