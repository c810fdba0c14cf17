"""What a .vpack holds around its meshes: nodes, clips, morph targets, images and bounds."""
