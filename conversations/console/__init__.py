"""The admin's dashboard, and trying an agent before it is saved."""
