"""Every staff page about conversations: the dashboard, the inbox, transcripts, trials and eval results."""
