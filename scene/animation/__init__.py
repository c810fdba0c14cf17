"""Reading what moves: the tree of objects and bones, and each clip, which is played on copies of them."""
