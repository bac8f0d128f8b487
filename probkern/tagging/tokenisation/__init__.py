"""Tokenisation and sentence segmentation: learnt from a sample's raw text, or else by rules."""
