"""MongoDB. Each collection has a store, which holds its indexes and queries."""
