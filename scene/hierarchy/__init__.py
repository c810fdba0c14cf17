"""Reading the tree of objects and bones, and playing each clip on copies of them."""
