"""The deep kernel's profile, and its Gram matrices."""
