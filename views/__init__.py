"""The view modes: from an analysis to a picture."""
