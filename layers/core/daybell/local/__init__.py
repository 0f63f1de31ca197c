"""Stands in for AWS and Expo on one machine. In the wheel, never in the layer."""
