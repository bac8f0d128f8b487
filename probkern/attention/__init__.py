"""Multi-focal attention: the soft top K of a row of scores."""
