"""How far to trust a matching, whichever solver or method made it."""
