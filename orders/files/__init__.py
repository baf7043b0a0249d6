"""Order and product files in and out, as shops export them and people save them.

`reading` and all that it imports run in a child process, and so cannot use the database.
"""
