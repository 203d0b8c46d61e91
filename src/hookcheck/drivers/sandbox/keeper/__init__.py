"""The program that owns one node: it makes it, boots it on request, and removes it when its input ends.

Standard input ends however hookcheck does, SIGKILL included, so clean-up needs no signal handler there. The program
uses only the standard library, and imports all of it first: this machine's files are out of sight afterwards.
"""
