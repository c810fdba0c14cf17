"""What packing can damage."""
