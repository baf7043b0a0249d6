"""What a client asks for and what is stored of it: the turn, its events, approvals, and its two transactions."""
