"""What the phones should show. It uses only the standard library, and never asks the server what was due."""
