"""The cognitive radar network of Howard, Shebert, Martone and Buehrer (arXiv:2312.09428)."""
