"""Stand-ins for what is outside the product: models, mail, a shop's site, the network and the disk."""
