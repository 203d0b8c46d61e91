"""Drivers: the throwaway machines that hooks run on."""
