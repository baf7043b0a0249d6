"""Order files in and out, as shops export them and people save them.

All but `staging` and `exporting` runs in a child process.
"""
