"""What a scene takes in memory."""
