"""The tools that a customer confirms. Each action is one file: its arguments, rule, summary, effect and facts.

`running` makes a tool of one. `choosing`, `obstacles` and `swaps` hold what several of them share.
"""
