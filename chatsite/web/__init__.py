"""HTTP in and out: error responses, bodies, uploads, event streams and guarded outbound calls."""
