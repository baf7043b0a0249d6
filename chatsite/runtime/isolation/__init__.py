"""Work on users' files runs in a child process, under a cap on memory and processor time.

A child does not set Django up, so what it runs must not import models. Arguments and results travel by pickle.
"""
