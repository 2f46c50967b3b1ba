"""What summaries, figures and pages mean by their words."""

# The confidence from which a pair is called sure.
SURE = 0.9
