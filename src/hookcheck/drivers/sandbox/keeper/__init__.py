"""The program that owns one node: it makes it, waits for its standard input to end, and removes it.

Standard input ends however hookcheck does, SIGKILL included, so clean-up needs no signal handler there. The program
uses only the standard library, and imports all of it first: this machine's files are out of sight afterwards.
"""
