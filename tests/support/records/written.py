"""Replies, and what their readers must see. The page and the server are held to the same cases."""

UNCHANGED = [
    "30*20*10 cm",
    "The box is 30cm*20cm*10cm, the lid 30.5*20.5*2.",
    'It measures 12"*8"*4".',
    "尺寸：30厘米*20厘米*10厘米（长*宽*高）",
    "2*3 is 6 and 4*5 is 20, or 2*$5 and 3*$4",
    "2**3**4",
    "30 * 20 * 10",
    "We wrote to j***@example.com and k***@example.com.",
    "Call 138****5678 or 139****1234, or ***-***-1234.",
    "Card **** **** **** 4242",
    "Free shipping* on orders over $50*",
    "配送は3~5日、返品は7~10日です。",
    "3~5 days or 7~10 days",
    "SKU_RED_XL and file_name_v2",
    "[Note]: fragile",
]
MARKED = [
    ("これは**「重要」**です。", "これは「重要」です。", ["「重要」"]),
    (
        "您的订单**（ORD-1001）**已发货，**注意：**请签收",
        "您的订单（ORD-1001）已发货，注意：请签收",
        ["（ORD-1001）", "注意："],
    ),
    ("할인은 **10%**입니다", "할인은 10%입니다", ["10%"]),
    ("订单1001**已发货**了", "订单1001已发货了", ["已发货"]),
    ("状态：**ORD-1001**已发货", "状态：ORD-1001已发货", ["ORD-1001"]),
    ("**Note:**bring **30*20*10 cm** boxes", "Note:bring 30*20*10 cm boxes", ["Note:", "30*20*10 cm"]),
    ("(**a**), **3**-**5** and **Rück**sendung", "(a), 3-5 and Rücksendung", ["a", "3", "5", "Rück"]),
    ('*so* and "*so*", *2*3 boxes* ~~no~~', 'so and "so", 2*3 boxes no', []),
    ("***all*** and **a *b* c** and *d **e** f*", "all and a b c and d e f", ["all", "a b c", "e"]),
    ("**`ORD-1`**です `a*b*c`", "ORD-1です a*b*c", ["ORD-1"]),
]
CASES = [(text, text, []) for text in UNCHANGED] + MARKED

DIRECTIONS = [
    ("DHL ستوصل طلبك غدًا.", "rtl"),
    ("**DHL** Express, A4: החבילה שלך בדרך https://www.dhl.com/track/a/b/c", "rtl"),
    ("محمد, your order has shipped.", "ltr"),
    ("1001", "ltr"),
]
