"""What is particular to workbooks."""
