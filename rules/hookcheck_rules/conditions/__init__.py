"""Conditions that cannot vary, and failures that nothing looks at, in any format."""
