"""Pictures for the Prefect UI, which cannot show a file on disk."""

from base64 import b64encode


def data_url(picture: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(picture).decode()}"
