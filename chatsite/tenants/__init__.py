"""What every app stands on: tenants, staff, customers, credentials and outbound HTTP."""
