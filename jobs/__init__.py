"""Long work on a scene, in steps. The public API, the commands and the operators all run these."""
