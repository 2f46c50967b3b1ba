"""Figures 2 to 6 of the degree-profile paper: what they hold, their runs and their pictures."""
