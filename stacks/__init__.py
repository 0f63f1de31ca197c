"""Daybell's AWS resources, as CDK stacks. Start at synthesize.py.

Each environment has two stacks: base.py for what holds state, and service.py for what a release changes.
"""
