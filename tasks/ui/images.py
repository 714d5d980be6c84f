"""Images for the Prefect UI, which cannot show a file on disk."""

from base64 import b64encode


def data_url(image: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(image).decode()}"
