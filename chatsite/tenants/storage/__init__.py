"""Ways to read and write a tenant's rows: remembered, batched, locked in order, or in short steps."""
