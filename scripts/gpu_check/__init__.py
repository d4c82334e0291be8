"""What scripts/check-gpu runs: joules beside plain reads of a real GPU's counter."""
