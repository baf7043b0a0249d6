"""Users' files are read in a child process, under limits."""

import io
import os
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import docx
import psutil
import pytest
from django.core.management import CommandError
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject

from agents.knowledge.importing import sources
from agents.knowledge.importing.documents import Unreadable, read_document
from agents.models import Article
from chatsite.runtime.isolation import parent
from chatsite.runtime.isolation.parent import Child, Lane, Limits, Refused
from orders.files.tables import checking
from tests.support.clients.api import eventually
from tests.support.clients.commands import manage
from tests.support.clients.staff import admin_client, staff_user
from tests.support.fakes.files import workbook

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The caps are Linux's.")

SMALL = Limits(megabytes=200, seconds=1)


@pytest.mark.parametrize(
    ("work", "message"),
    [
        ((bytearray, 300 * 2**20), "more memory than the limit of 200 MB"),
        ((sum, range(10**12)), "longer than the limit of 1 s"),
        ((os._exit, 3), "ended unexpectedly, with status 3"),
    ],
)
def test_a_child_that_ends_is_a_refusal_and_the_next_call_works(work, message):
    with Child() as child:
        with pytest.raises(Refused, match=message):
            child.call(SMALL, *work)
        assert child.call(SMALL, print, "not an answer") is None
        with pytest.raises(ValueError, match="invalid literal"):
            child.call(SMALL, int, "x")
        process = child.call(SMALL, os.getpid)
    assert not psutil.pid_exists(process)


def test_a_child_that_hangs_is_stopped(monkeypatch):
    monkeypatch.setattr(parent, "CLOCK_PER_PROCESSOR_SECOND", 0.2)
    with Child() as child, pytest.raises(Refused, match="longer than the limit"):
        child.call(SMALL, time.sleep, 600)


def test_a_tenant_has_one_turn_at_a_time_and_all_have_few(monkeypatch):
    monkeypatch.setattr(parent, "SECONDS_IN_QUEUE", 0.01)
    lane = Lane(at_once=2)
    with lane.turn(1):
        with pytest.raises(Refused, match="another of this shop's files"), lane.turn(1):
            pass
        with lane.turn(2), pytest.raises(Refused, match="busy with other files"), lane.turn(3):
            pass
    with lane.turn(1), lane.turn(3):
        pass


def rewritten(archive, part, found, put):
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(file := io.BytesIO(), "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(found, put) if name == part else old.read(name))
    return file.getvalue()


def expanding_workbook():
    """One long shared string in 120,000 cells."""
    rows = (b"<row>" + b'<c t="s"><v>0</v></c>' * 100 + b"</row>") * 1200 + b"</sheetData>"
    book = rewritten(workbook(["number", "status"]), "xl/worksheets/sheet1.xml", b"</sheetData>", rows)
    with zipfile.ZipFile(file := io.BytesIO(book), "a") as archive:
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 32_000}</t></si></sst>")
    return file.getvalue()


def upload(staff, shop, content):
    form = {"tenant": shop.tenant.pk, "step": "preview"}
    return staff.post("/admin/orders/order/import/", data=form, files={"file": ("orders", content)}).text


def test_a_workbook_that_expands_is_refused_in_the_admin(shop):
    page = upload(admin_client(shop.base_url, staff_user("sam", shop)), shop, expanding_workbook())
    assert "more memory than the limit of" in page and "Nothing was imported" in page


def test_a_document_that_expands_is_refused_and_the_others_are_imported(shop, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "limits_for", lambda size: Limits(megabytes=100, seconds=20))
    docx.Document().save(file := io.BytesIO())
    paragraphs = b"<w:body>" + b"<w:p><w:r><w:t>x</w:t></w:r></w:p>" * 300_000
    expanding = rewritten(file.getvalue(), "word/document.xml", b"<w:body>", paragraphs)
    (tmp_path / "a.docx").write_bytes(expanding)
    (tmp_path / "b.md").write_text("# Returns\nWithin 30 days.")
    with pytest.raises(CommandError, match=r"a\.docx: Reading it needs more memory than the limit of 100 MB"):
        manage("import_knowledge", tmp_path, "--tenant", "demo")
    assert Article.objects.get().title == "Returns"


def test_a_document_that_expands_a_hundredfold_is_refused_unread():
    docx.Document().save(file := io.BytesIO())
    word = rewritten(file.getvalue(), "word/document.xml", b"<w:body>", b"<w:body>" + b" " * 25_000_000)
    (content := DecodedStreamObject()).set_data(b"%" * 25_000_000)
    (writer := PdfWriter()).add_blank_page(100, 100).replace_contents(content.flate_encode())
    writer.write(pdf := io.BytesIO())
    for kind, data in ((".docx", word), (".pdf", pdf.getvalue())):
        with pytest.raises(Unreadable, match="over 100 times its size"):
            read_document(data, kind, "Name")


def test_one_tenants_uploads_wait_for_each_other_but_hold_up_no_one_else(shop, other_shop):
    sam, kim = (admin_client(each.base_url, staff_user(each.tenant.slug, each)) for each in (shop, other_shop))
    content = "number,status\nA-1,shipped\n"
    with ThreadPoolExecutor(4) as pool:
        with checking.imports.turn(shop.tenant.pk):
            waiting = [pool.submit(upload, sam, shop, content) for _ in range(4)]
            assert "Ready to import 1 order" in upload(kim, other_shop, content)
            assert sam.get("/admin/orders/order/").status_code == 200
            assert not any(each.done() for each in waiting)
        eventually(lambda: all(each.done() for each in waiting))
    assert all("Ready to import 1 order" in each.result() for each in waiting)
