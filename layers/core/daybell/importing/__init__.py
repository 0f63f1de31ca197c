"""The server's side of an import: merges users from another system into Daybell. Start at batch.py.

Where the two differ, whatever has happened in Daybell wins. The command that reads the file is in cli/importing.
"""
