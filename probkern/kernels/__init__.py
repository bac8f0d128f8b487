"""Kernels K(x, x′) = E_w f(x, w) f(x′, w), one to a folder."""
