"""What the graphs say about a matching: channels, the noise model, its likelihood and its confidence."""
