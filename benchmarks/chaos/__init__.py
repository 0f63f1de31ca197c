"""`make chaos`: real traffic through real processes while everything around them is broken in turn."""
