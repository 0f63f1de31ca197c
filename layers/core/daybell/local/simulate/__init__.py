"""`daybell simulate`: the real pipeline under a virtual clock."""
