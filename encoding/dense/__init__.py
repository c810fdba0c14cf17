"""The dense format: bit-packed clusters, for the least video memory."""
