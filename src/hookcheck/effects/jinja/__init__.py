"""Evaluates Jinja as Ansible would, as far as that can be known before a run.

It walks Jinja's own syntax tree, so no template is compiled and no code from the input is called.
"""
