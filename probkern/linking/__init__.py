"""Entity linking, with attention to the other mentions of a document."""
