"""How the weights that ship with the plugin are made."""
