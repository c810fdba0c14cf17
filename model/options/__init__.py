"""How an option is declared, and the groups of options that depend on no table."""
