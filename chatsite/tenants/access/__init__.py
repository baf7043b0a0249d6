"""Who is calling and what they may do: keys, shops' tokens, guests, sign-in links, staff roles and request limits."""
