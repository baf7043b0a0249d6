"""A workbook to import, and a file on a full disk."""

import errno
import io

import openpyxl


class FullDisk(io.BytesIO):
    name = "/no/such/file"

    def write(self, data):
        raise OSError(errno.ENOSPC, "No space left on device")


def full_file(*arguments, **options):
    return io.BufferedRandom(FullDisk())


def workbook(*rows, far=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if far:
        book.active[far] = "x"
    book.save(file := io.BytesIO())
    return file.getvalue()
