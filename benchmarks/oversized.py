"""Files at the documented limits, and small ones that unpack to far more."""

import io
import zipfile
import zlib
from pathlib import Path

import docx
import loading
import openpyxl


def largest_order_file(folder: Path) -> Path:
    """Just under the 100 MB that the admin takes."""
    return loading.write(folder / "largest.csv", loading.plain_rows(760_000))


def expanding_workbook(folder: Path) -> Path:
    """One 32,000-character shared string in 120,000 cells."""
    book = openpyxl.Workbook()
    book.active.append(["number", "status", "item_name"])
    book.save(plain := io.BytesIO())
    header = "".join(f'<c t="inlineStr"><is><t>{name}</t></is></c>' for name in ("number", "status", "item_name"))
    rows = f"<row>{header}</row>" + ("<row>" + '<c t="s"><v>0</v></c>' * 3 + "</row>") * 40_000
    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    parts = {
        "xl/worksheets/sheet1.xml": f"<worksheet {space}><sheetData>{rows}</sheetData></worksheet>",
        "xl/sharedStrings.xml": f"<sst {space}><si><t>{'x' * 32_000}</t></si></sst>",
    }
    return _repacked(plain, parts, folder / "expanding.xlsx")


def expanding_documents(folder: Path) -> list[Path]:
    docx.Document().save(plain := io.BytesIO())
    paragraphs = "<w:p><w:r><w:t>a</w:t></w:r></w:p>" * 2_500_000
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    body = {"word/document.xml": f"<w:document {space}><w:body>{paragraphs}</w:body></w:document>"}
    (pdf := folder / "expanding.pdf").write_bytes(_pdf(b"BT /F1 9 Tf (a) Tj ET\n" * 3_000_000))
    return [_repacked(plain, body, folder / "expanding.docx"), pdf]


def largest_tables(folder: Path) -> Path:
    """A folder of seven articles, each one table of 1.9 million characters."""
    (tables := folder / "tables").mkdir()
    for number in range(7):
        rows = "".join(f"| Part {number}-{row} | {row % 97} cm | steel |\n" for row in range(60_000))
        (tables / f"{number}.md").write_text(
            f"# Parts {number}\n\n| Part | Size | Made of |\n|-|-|-|\n{rows[:1_900_000]}"
        )
    return tables


def _repacked(original: io.BytesIO, parts: dict[str, str], path: Path) -> Path:
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        for name, content in ({name: source.read(name) for name in source.namelist()} | parts).items():
            target.writestr(name, content)
    return path


def _pdf(page_content: bytes) -> bytes:
    packed = zlib.compress(page_content)
    font = b"/Resources << /Font << /F1 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 99 99] /Contents 4 0 R %b >>" % font,
        b"<< /Length %d /Filter /FlateDecode >>\nstream\n%b\nendstream" % (len(packed), packed),
    ]
    document, index = b"%PDF-1.4\n", b"xref\n0 5\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(document)
        document += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    return document + index + b"trailer\n<< /Size 5 /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % len(document)
