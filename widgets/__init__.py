"""Qt widgets and the theme shared by all windows."""
