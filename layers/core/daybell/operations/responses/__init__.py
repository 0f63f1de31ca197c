"""Responses that the commands read. They import no driver, so that a command starts quickly."""
