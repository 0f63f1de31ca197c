"""`daybell doctor`: checks each part of a deployment, and says how to fix what fails. Start at run_checks.py."""
