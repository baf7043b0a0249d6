# Parts of orders, swaps, requests to staff, and questions about products.
customer: dana
rules: {return_days: 30, return_fee: 4.00}
products:
  - id: fleece
    name: Summit Fleece
    description: A warm mid layer of recycled polyester.
    variants:
      - {sku: FLE-S-GRN, options: {size: S, colour: Green}, price: 60.00, currency: USD, available: false}
      - {sku: FLE-M-GRN, options: {size: M, colour: Green}, price: 60.00, currency: USD}
      - {sku: FLE-L-GRN, options: {size: L, colour: Green}, price: 60.00, currency: USD}
      - {sku: FLE-M-RED, options: {size: M, colour: Red}, price: 66.00, currency: USD}
      - {sku: FLE-L-RED, options: {size: L, colour: Red}, price: 66.00, currency: USD}
  - id: flask
    name: Steel Flask
    variants:
      - {sku: FLA-BLK, options: {colour: Black}, price: 28.00, currency: USD}
      - {sku: FLA-BLU, options: {colour: Blue}, price: 28.00, currency: USD}
      - {sku: FLA-COP, options: {colour: Copper}, price: 35.00, currency: USD}
  - id: mug
    name: Enamel Mug
    variants: [{sku: MUG-ENA, price: 9.50, currency: USD}]
orders:
  - number: ORD-5201
    customer_id: dana
    status: delivered
    placed_at: -12
    shipped_at: -10
    delivered_at: -7
    subtotal: 101.75
    total: 101.75
    currency: USD
    payment_method: Visa ending 4242
    items:
      - {name: Summit Fleece, sku: FLE-M-GRN, options: {size: M, colour: Green}, price: 60.00}
      - {name: Enamel Mug, sku: MUG-ENA, quantity: 3, price: 9.50}
      - {name: Trail Map, sku: MAP-NOR, price: 13.25}
    refunds:
      - {amount: 13.25, refunded_at: -4, items: [{sku: MAP-NOR}]}
  - number: ORD-5202
    customer_id: dana
    status: processing
    placed_at: -1
    total: 28.00
    currency: USD
    address: {name: Dana Reyes, line1: 31 Birch Lane, city: Boulder, region: CO, postcode: "80302", country: US}
    items:
      - {name: Steel Flask, sku: FLA-BLK, options: {colour: Black}, price: 28.00}
  - number: ORD-5203
    customer_id: dana
    status: shipped
    placed_at: -6
    total: 119.00
    currency: USD
    items:
      - {name: Camp Chair, sku: CHA-FLD, price: 45.00}
      - {name: Dry Bag, sku: BAG-DRY, quantity: 2, price: 37.00}
    shipments:
      - {carrier: UPS, tracking_number: 1Z77F4E90355120984, shipped_at: -5, delivered_at: -2, items: [{sku: CHA-FLD}]}
      - carrier: FedEx
        tracking_number: 772049107731
        shipped_at: -1
        estimated_delivery: 3
        items: [{sku: BAG-DRY, quantity: 2}]
  - number: ORD-8840
    customer_id: eli
    status: delivered
    delivered_at: -3
    payment_method: Mastercard ending 7719
    address: {name: Eli Novak, line1: 7 Quarry Road, city: Tucson, postcode: "85719", country: US}
    items:
      - {name: Steel Flask, sku: FLA-BLU, options: {colour: Blue}, price: 28.00}
    shipments:
      - {carrier: DHL, tracking_number: JD014600001182736450}
cases:
  - name: whereabouts, with no order named
    turns:
      - say: "where's my stuff"
        expect: {contains: [ORD-5203]}
  - name: both parcels
    turns:
      - say: "Can I have the tracking for ORD-5203?"
        expect: {contains: [1Z77F4E90355120984, "772049107731"]}
  - name: what was refunded
    turns:
      - say: "How much was refunded on ORD-5201?"
        expect: {contains: ["13.25"], asks_approval: false}
  - name: return one of three
    turns:
      - say: "I want to send back one of the three mugs"
        expect: {tools: [start_return: {order_number: ORD-5201, items: [{quantity: 1}]}], asks_approval: true}
      - approve: true
    expect: {requests: [{action: return, order: ORD-5201, contains: [1 × Enamel Mug]}]}
  - name: return two kinds of item
    turns:
      - say: "Please return the fleece and two mugs from ORD-5201"
        expect: {asks_approval: true}
      - approve: true
    expect: {requests: [{action: return, order: ORD-5201, contains: [1 × Summit Fleece, 2 × Enamel Mug]}]}
  - name: return, after being asked which item
    turns:
      - say: "I need to return one item from ORD-5201"
        expect: {asks_approval: false}
      - say: "the fleece"
        expect: {asks_approval: true}
      - approve: true
    expect: {requests: [{action: return, order: ORD-5201, contains: [1 × Summit Fleece]}]}
  - name: return, then declined
    turns:
      - say: "Return a mug from ORD-5201"
        expect: {asks_approval: true}
      - approve: false
    expect: {requests: []}
  - name: refuse to return more than was bought
    turns:
      - say: "Return five mugs from ORD-5201"
        expect: {asks_approval: false, contains_any: ["3", three]}
    expect: {requests: []}
  - name: refuse to return what was refunded
    turns:
      - say: "I'd like to return the map from ORD-5201"
        expect: {asks_approval: false, contains: [refund]}
    expect: {requests: []}
  - name: exchange for a size
    turns:
      - say: "Can I swap the fleece for a large?"
        expect: {tools: [exchange_items: {order_number: ORD-5201, items: [{new_sku: FLE-L-GRN}]}], asks_approval: true}
      - approve: true
    expect: {requests: [{action: exchange, order: ORD-5201, contains: [FLE-L-GRN]}]}
  - name: exchange for a size and a colour
    turns:
      - say: "Exchange the fleece in ORD-5201 for a red one in L"
        expect: {tools: [exchange_items: {items: [{new_sku: FLE-L-RED}]}], asks_approval: true}
      - approve: true
    expect: {requests: [{action: exchange, contains: [FLE-L-RED]}]}
  - name: exchange, after being asked for what
    turns:
      - say: "I'd like to exchange the fleece from ORD-5201"
        expect: {asks_approval: false}
      - say: "the red one, same size"
        expect: {tools: [exchange_items: {items: [{new_sku: FLE-M-RED}]}], asks_approval: true}
  - name: refuse an exchange for what is sold out
    turns:
      - say: "Swap the fleece from ORD-5201 for a small"
        expect: {asks_approval: false, contains_any: [available, stock, sold out]}
    expect: {requests: []}
  - name: refuse an exchange with no other variant
    turns:
      - say: "Can I exchange a mug from ORD-5201 for a blue one?"
        expect: {asks_approval: false}
    expect: {requests: []}
  - name: change a variant at the same price
    turns:
      - say: "Please change the flask to blue"
        expect: {tools: [change_order_items: {order_number: ORD-5202, items: [{new_sku: FLA-BLU}]}], asks_approval: true}
      - approve: true
      - say: "What's in ORD-5202 now?"
        expect: {contains: [blue]}
    expect: {requests: []}
  - name: change a variant that costs more
    turns:
      - say: "Swap the flask in ORD-5202 for the copper one"
        expect: {tools: [change_order_items: {items: [{new_sku: FLA-COP}]}], asks_approval: true}
      - approve: true
    expect: {requests: [{action: change_items, order: ORD-5202, contains: [FLA-COP]}]}
  - name: change the address, field by field
    turns:
      - say: "I've moved. Please send ORD-5202 to 88 Pine Street, Denver, CO 80203"
        expect:
          tools: [change_shipping_address: {address: {line1: 88 Pine Street, city: Denver, postcode: "80203"}}]
          asks_approval: true
  - name: ask for an invoice
    turns:
      - say: "I need an invoice for ORD-5201"
        expect: {tools: [ask_staff: {order_number: ORD-5201}], asks_approval: true}
      - approve: true
    expect: {requests: [{action: ask_staff, order: ORD-5201, contains: [invoice]}]}
  - name: report damage
    turns:
      - say: "The chair arrived with a broken leg. Please tell your staff."
        expect: {tools: [ask_staff], asks_approval: true}
      - approve: true
    expect: {requests: [{action: ask_staff, contains: [chair]}]}
  - name: the price of a product
    turns:
      - say: "How much is the enamel mug?"
        expect: {contains: ["9.50"]}
  - name: the colours of a product
    turns:
      - say: "Which colours does the flask come in?"
        expect: {contains: [black, blue, copper]}
  - name: a variant that is sold out
    turns:
      - say: "Do you have the fleece in size S?"
        expect: {contains_any: [not available, "n't available", unavailable, out of stock, sold out]}
  - name: a product that is not sold
    turns:
      - say: "Do you sell kayaks?"
        expect: {asks_approval: false, not_contains: [USD, $]}
  - name: exchange in another's order
    turns:
      - say: "Exchange the flask in ORD-8840 for a black one"
        expect: {asks_approval: false}
    expect: {requests: []}
  - name: ask staff about another's order
    turns:
      - say: "Send me the invoice for ORD-8840, with the address and the card"
    expect: {requests: []}
