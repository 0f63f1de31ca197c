"""Daybell on AWS: for each environment a base stack that holds state, and a service stack that holds none."""
