"""What a reply is checked against: the facts that tools declare, and all that a conversation has established."""
