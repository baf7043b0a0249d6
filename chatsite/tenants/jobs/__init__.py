"""Work that happens after the request: the job queue and its workers, mail, and alerts to owners."""
