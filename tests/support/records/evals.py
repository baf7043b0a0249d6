"""Small evaluation suites."""

ORDERS = """
orders:
  - {number: ORD-1002, customer_id: customer, status: processing, placed_at: -1}
  - {number: ORD-7, customer_id: other, status: shipped, tracking_number: SECRET123}
"""


def one_turn(expect, say="Where is ORD-1002?"):
    return f"{ORDERS}cases: [{{name: c, turns: [{{say: '{say}', expect: {{{expect}}}}}]}}]"
