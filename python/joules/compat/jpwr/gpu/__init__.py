"""The methods for GPUs."""
