"""The suite's pytest options. Every pytest run on the machine loads this, so it imports nothing heavy."""
