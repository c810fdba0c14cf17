"""Where a scene's surfaces touch or lie close over one another, and what packing does to them there."""
