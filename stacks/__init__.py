"""Daybell's AWS resources, as CDK stacks. Start at environment.py.

Each environment has two stacks: base.py for what holds state, and service.py for what a release changes.

Imports within this folder are relative, because an installed Daybell has it inside `daybell.cdk`.
"""
