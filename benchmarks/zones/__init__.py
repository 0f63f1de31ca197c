"""A user in every zone, through the weeks of a year's clock changes, checked against java.time."""
