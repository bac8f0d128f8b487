"""What the guarantee rests on: the sample, the held-out tests, audits, and the test of shift."""
