"""What a path or URL says, and how it is shown without its secrets."""

import os
import re

import fsspec

_SECRET_VARIABLE = re.compile(r".*(SECRET|PASSWORD|TOKEN|ACCOUNT_KEY)(?!.*_(PATH|FILE|DIR|NAME)$).*")
S3 = ("s3", "s3a")
GOOGLE = ("gs", "gcs")
OBJECT_STORES = (*S3, *GOOGLE, "az", "abfs", "abfss")


def scheme(url: str) -> str:
    protocol = fsspec.core.split_protocol(url)[0]
    return "file" if protocol in (None, "local") else str(protocol)


def is_local(url: str) -> bool:
    return scheme(url) == "file"


def public(url: str) -> str:
    """A URL without its password or signed query, fit to be stored or shown."""
    # Elsewhere than on the web, a name without a password is part of the place: abfs://container@account.
    login = "[^/]*@" if scheme(url).startswith("http") else "[^/]*:[^/]*@"
    return url if is_local(url) else re.sub(rf"(?<=://){login}|\?.*", "", url)


def legible(path: str) -> str:
    """With each byte that is not UTF-8, as a folder's name may have, spelled out: caf\\xe9."""
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def file_name(url: str) -> str:
    """The last part of a path or URL, without any signed query."""
    return re.split(r"[/\\]", public(url).rstrip("/\\"))[-1]


def without_secrets(text: str) -> str:
    """Text fit to be stored or shown: its URLs public, and no secret of the environment in it."""
    text = re.sub(r"""\w+://[^\s"']+""", lambda url: public(url[0]), text)
    for name, value in os.environ.items():
        if len(value) >= 10 and _SECRET_VARIABLE.fullmatch(name):
            text = text.replace(value, f"<{name}>")
    return text
