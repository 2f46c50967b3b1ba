"""What a pair and a matching are worth. Nothing outside this folder computes a score."""
