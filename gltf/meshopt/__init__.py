"""Encoders for `EXT_meshopt_compression`, in numpy."""
