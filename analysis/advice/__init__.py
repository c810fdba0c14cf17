"""What to do about each problem. Every gain that is promised was measured, by packing with the fix applied."""
