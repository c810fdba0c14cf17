"""Playing a scene frame by frame, with its camera, for the simulation of refits."""
