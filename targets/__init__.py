"""What can be packed for: the formats, the engines, and the options that choose among them."""
