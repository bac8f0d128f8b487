"""Tests for what would break the guarantee: duplicate rows, leaks and distribution shift."""
