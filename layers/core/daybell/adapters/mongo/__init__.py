"""MongoDB, a file for each collection."""
