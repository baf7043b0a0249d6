"""Order files in, as shops export them and people save them. All but `staging` runs in a child process."""
