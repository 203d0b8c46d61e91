"""Runs a bundle's plan on throwaway nodes, records a trace, and judges it.

    Plan -> runner -> Trace -> checks -> CheckResult

`suite` ties these together for a test runner. Nothing here knows pytest.
"""
