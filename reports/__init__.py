"""Results as text, CSV and pages."""
