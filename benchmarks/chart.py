"""Draws the capacities as the docs' bar chart."""

from html import escape

ROW, LABELS, BARS = 26, 300, 380


def draw(multiples: dict[str, float]) -> str:
    width, height, most = LABELS + BARS + 60, ROW * len(multiples) + 52, max(multiples.values())
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" role="img" '
        'font-family="system-ui, sans-serif" font-size="13" fill="#191c24">',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        '<text x="12" y="24" font-weight="600">Streamed turns on one core, as a multiple of the fastest peer</text>',
    ]
    for place, (name, multiple) in enumerate(multiples.items()):
        top, length = 40 + place * ROW, round(multiple / most * BARS)
        colour = "#2454d6" if name.startswith("Chatsite") else "#98a2b3"
        parts += [
            f'<text x="{LABELS - 8}" y="{top + 14}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LABELS}" y="{top}" width="{length}" height="19" rx="3" fill="{colour}"/>',
            f'<text x="{LABELS + length + 6}" y="{top + 14}">{multiple:.1f}×</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
