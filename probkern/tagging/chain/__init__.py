"""The tagger's scorer: a linear-chain conditional random field."""
