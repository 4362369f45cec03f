"""Many inputs: finding them, their buckets, the store, and running the work here or on a cluster."""
