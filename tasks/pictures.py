"""Pictures for the Prefect UI, which cannot show a file on disk."""

from base64 import b64encode
from mimetypes import guess_type
from pathlib import Path


def data_url(picture: Path) -> str:
    return f"data:{guess_type(picture.name)[0]};base64,{b64encode(picture.read_bytes()).decode()}"
