"""A file that was cut off or mis-quoted is refused whole, and one that is merely untidy is not."""

import csv
import io

import pytest
from django.core.management import CommandError

from orders.files.gathering import decode_batch
from orders.files.reading import read_orders
from orders.files.tables.cells import FileFault, Spelling
from tests.support.fakes.files import workbook

HEADER = "number,email,status,item_name,item_quantity,delivery_note\n"
ROWS = [f"A-{n},buyer{n}@example.com,shipped,Mug,2,Thanks\n" for n in range(1, 5)]


def changed(**rows):
    """The four rows, with some in another form. `row2` is the first, as in a spreadsheet."""
    return HEADER + "".join(row.replace(*rows.get(f"row{n}", ("", ""))) for n, row in enumerate(ROWS, 2))


@pytest.fixture
def read(tmp_path):
    def orders_in(content):
        (path := tmp_path / "orders").write_bytes(content.encode() if isinstance(content, str) else content)
        batches = [each for each in read_orders(path, Spelling(), {}) if isinstance(each, bytes)]
        return [entry.order for batch in batches for entry in decode_batch(batch)]

    return orders_in


OPEN = ("Thanks", '"Thanks')
DAMAGED = {
    "left open": (changed(row2=OPEN), "Row 2 has a quotation mark"),
    "left open in the last row": (changed(row5=OPEN), "Row 5 has a quotation mark"),
    "left open in the header": (changed().replace("delivery", '"delivery'), "Row 1 has a quotation mark"),
    "no line break after the header": (changed().replace("note\n", "note", 1), "The header holds an order's values"),
    "closed by the next quoted cell": (changed(row2=OPEN, row4=("Thanks", '"Hi, you"')), "Row 2 has a quotation"),
    "closed by inches": (changed(row2=("Mug", '"Mug'), row3=("Mug", 'Pan 12"')), "Row 2 has a cell that holds"),
    "closed two rows on": (changed(row2=OPEN, row4=("Thanks", 'Thanks"')), "Row 2 has a cell that holds"),
    "closed in an earlier column": (changed(row2=OPEN, row3=("Mug,2,Thanks", 'Pan 12",,')), "Row 2 has"),
    "not doubled": (changed(row3=("Mug", '"12" pan"')), "Row 3 has a quotation mark"),
    "never opened": (changed(row3=("Mug,2,Thanks", 'Mug, 4",2,')), "Row 3"),
    "left out": (changed(row3=("Mug,2,Thanks", "Mug, 4,2,")), "Row 3 has more cells"),
    "a whole row in quotes": (changed() + '"A-9,c@example.com,shipped,Big blue mug,1,"\n', "Row 6 has all its values"),
    "cut in the only row": (HEADER + ROWS[0][:-11], "Row 2, the last, has fewer"),
    "cut in an untidy file": (changed(row2=(",Thanks", ""))[:-11], "Row 5, the last, has fewer"),
    "cut and saved again": (changed()[:-11] + "\n", "Row 5, the last, has fewer"),
    "cut and joined": (changed()[:-11] + "\n" + changed(), "Row 5, the last, has fewer"),
    "cut in the middle": (changed(row2=("Thanks", ""), row3=("ug,2,Thanks", "")), "Row 3 has fewer"),
    "cut in a first column of text": ("item_name,number,status\nMug,A-1,shipped\nBig blue pl", "Row 3, the last"),
    "cut in a character": (changed(row5=("Thanks\n", "Café")).encode()[:-1], "Row 5 ends within a character"),
    "saved by a spreadsheet since": (workbook(*csv.reader(io.StringIO(changed(row2=OPEN)))), "Row 2 has a cell that"),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_file_is_refused_with_its_row(read, name):
    content, message = DAMAGED[name]
    with pytest.raises(FileFault, match=message):
        read(content)


def test_no_cut_within_a_row_alters_an_order(read):
    whole = HEADER + '"A-1","a@example.com","shipped","Mug, blue","12","Ring\n""twice"""\nA-1,,,Plate,10,\n'
    for length in range(len(HEADER) + 1, len(whole)):
        try:
            (order,) = read(whole[:length])
        except FileFault:
            continue
        assert whole[length] in '\n"' or whole[length - 1] == "\n"
        assert [item.quantity for item in order.items] in ([12], [12, 10])


@pytest.mark.parametrize(
    "content",
    [
        changed().rstrip(),
        changed().replace("\n", "\r"),
        changed().replace("Thanks\n", "Thanks,\n"),
        changed().replace("note\n", "note,\n"),
        changed(row2=(",Thanks", ""), row5=(",Thanks", "")),
        changed(row3=(",Thanks", "")),
        changed(row2=("Mug", ' "Mug" '), row3=("Mug", 'Pan 12" wide'), row4=("Mug", 'The "best" mug')),
        changed(row2=("Thanks", '"Bob Ng\n12 Main St, Flat 2, Soho, London, W1, UK\nA-2, please"')),
        f'"January" orders\n{changed()}\nExported on 4 January by Sam',
    ],
    ids=range(9),
)
def test_an_untidy_file_is_read(read, content):
    assert [(order.number, order.items[0].quantity) for order in read(content)] == [(f"A-{n}", 2) for n in range(1, 5)]


@pytest.mark.parametrize(
    "address",
    ["Al Ng\n12, rue de la Paix, Paris", "Al Ng\nFlat 2, 12 Main St, Soho", "Ng, Al\n90210, Beverly Hills, CA"],
)
@pytest.mark.parametrize(("columns", "values"), [("number", "10001"), ("number,customer_id", "10001,al")])
def test_an_address_whose_line_begins_like_a_row_is_read(read, columns, values, address):
    (order,) = read(f'{columns},shipping_address,status,item_name\n{values},"{address}",shipped,Mug\n')
    assert order.shipping_address.split() == address.split()


def test_rows_that_ran_together_before_their_status_are_refused(read):
    with pytest.raises(FileFault, match="Row 2 has a cell that holds"):
        read('number,item_name,status\nA-1,"Mug,shipped\nB-22,Pan 12",shipped\n')


@pytest.mark.parametrize("content", [changed(row2=OPEN), HEADER + ROWS[0][:-11]], ids=["left open", "cut"])
def test_a_damaged_file_changes_nothing(load, content):
    before = load(changed())
    with pytest.raises(CommandError, match=r"Row 2.* Nothing was imported"):
        load(content)
    assert load("number,status\nA-1,shipped\n") == before


@pytest.mark.parametrize(("orders", "row"), [(1, 1002), (2, 2002)], ids=["together", "scattered"])
def test_too_many_items_are_refused_before_the_rest_is_read(load, orders, row):
    rows = "".join(f"A-{n % orders},shipped,Mug\n" for n in range(2100))
    with pytest.raises(CommandError, match=f"Row {row}: the order A-0 has more than 1,000 items"):
        load(f"number,status,item_name\n{rows}A-5,no such status,Mug\n")


def test_joined_files_that_give_one_number_to_two_people_are_refused(read):
    header = "number,status,customer_id,email\n"
    with pytest.raises(FileFault, match="Row 4: the order A-1 has another owner here than in row 2"):
        read(f"{header}A-1,shipped,alice,\n{header}A-1,shipped,,bob@example.com\n")


def test_large_orders_are_written_a_few_at_a_time(tmp_path):
    (path := tmp_path / "orders").write_text(
        "number,item_name\n" + "".join(f"A-{n // 1000},Mug\n" for n in range(5000))
    )
    batches = [decode_batch(each) for each in read_orders(path, Spelling(), {}) if isinstance(each, bytes)]
    assert list(map(len, batches)) == [2, 2, 1]
