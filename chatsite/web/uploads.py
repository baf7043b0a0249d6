"""Receiving an upload on a disk that may be full."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import TemporaryFileUploadHandler

from chatsite.runtime import disk
from chatsite.web.problems import Problem


class UploadLost(Problem):
    def __init__(self, error: OSError) -> None:
        detail = f"{disk.temporary_file_fault(error)} The upload was not received, so nothing was changed."
        super().__init__(507, "disk_full", detail)


class UploadHandler(TemporaryFileUploadHandler):
    def new_file(self, *args: Any, **kwargs: Any) -> None:
        with self._writing():
            super().new_file(*args, **kwargs)

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        with self._writing():
            super().receive_data_chunk(raw_data, start)

    def file_complete(self, file_size: int) -> "UploadedFile[Any] | None":
        with self._writing():
            return super().file_complete(file_size)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            with suppress(OSError):  # Closing tries once more to write what is buffered.
                self.upload_interrupted()
            raise UploadLost(error) from error
