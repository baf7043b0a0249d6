"""Evals: suites of cases, run through the real engine on a sandbox and graded by code."""
