"""Fuzzing of `hookcheck lint`. The atheris harnesses and the tests in `tests/fuzz` share all but the engine."""
