"""The operator's tools: doctor, status, forecast, explain and pauses.

A function that takes an `Invocation` runs in the api function, next to the database. One that takes a `Remote`
runs on the operator's machine and calls the API. The routes and the terminal output are in `api` and `cli`.
"""
