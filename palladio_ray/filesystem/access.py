"""How a store is reached, and how its failures are told."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import fsspec

from palladio_ray.errors import InputError, PalladioError
from palladio_ray.filesystem.requests import AT_ONCE
from palladio_ray.filesystem.urls import GOOGLE, OBJECT_STORES, S3, public, scheme, without_secrets

# For botocore. Patient requests ride out an outage of a minute or so; hasty ones tell a mistake at once.
_PATIENT = {"retries": {"mode": "standard", "total_max_attempts": 16}}
_HASTY = {"retries": {"mode": "standard", "total_max_attempts": 1}, "connect_timeout": 4, "read_timeout": 8}
# A forked worker must never finalise its parent's clients: it would take their sockets off a shared poll.
_clients: set[object] = set()
_LIBRARIES = ("adlfs", "aiobotocore", "aiohttp", "azure", "botocore", "fsspec", "gcsfs", "google")
_EXPIRED = re.compile(
    r"\btoken\b.*\b(expired|malformed|refreshed)|\bexpired (or revoked|token)", re.IGNORECASE
)


def resolve(url: str, *, patient: bool = True) -> tuple[Any, str]:
    """The fsspec file system of a path or URL, and the path inside it."""
    # A cached listing would hide what other machines write.
    options: dict[str, Any] = {"use_listings_cache": False} if scheme(url) in OBJECT_STORES else {}
    if scheme(url) in S3:
        own = fsspec.config.conf.get("s3", {}).get("config_kwargs", {})
        options["config_kwargs"] = {"max_pool_connections": AT_ONCE} | (_PATIENT if patient else _HASTY) | own
        options["max_concurrency"] = 1  # or s3fs asks for a file's size before each read, to cut it up
    try:
        filesystem, path = _connect(url, options)
    except (ImportError, ValueError) as error:
        raise InputError(f"Cannot use {public(url)}: {error}") from error
    if scheme(url) in S3:
        filesystem.retries = 3 if patient else 1  # s3fs's own, around botocore's
    _clients.add(filesystem)
    return filesystem, path


def _connect(url: str, options: dict[str, Any]) -> tuple[Any, str]:
    if scheme(url) not in ("file", "memory", *OBJECT_STORES):
        filesystem, path = fsspec.core.url_to_fs(url, **options)
        return filesystem, path
    # `url_to_fs` would cut a name at "::", which it reads as one store inside another.
    kind = fsspec.get_filesystem_class(scheme(url))
    if scheme(url) in GOOGLE:  # gcsfs's default class also speaks gRPC, which hangs in a forked worker
        from gcsfs.core import GCSFileSystem

        kind = GCSFileSystem
    return kind(**kind._get_kwargs_from_urls(url) | options), kind._strip_protocol(url)


@contextmanager
def open_file(url: str) -> Iterator[BinaryIO]:
    """A user's file, as stored: seekable bytes, not decompressed."""
    reach(url)
    with explained("read", url):
        filesystem, path = resolve(url)
        try:
            file = filesystem.open(path, "rb")
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(f"There is no file {public(url)}. Check the path.") from None
        except IsADirectoryError:
            raise InputError(f"{public(url)} is a folder. Name a file inside it.") from None
        except PermissionError as error:
            raise InputError(str(_told(error, "read", url))) from None
    with file:
        yield file


def reach(url: str) -> None:
    """One hasty request, so that a wrong endpoint or bucket is not taken for an outage and waited out."""
    if scheme(url) in S3:
        filesystem, path = resolve(url, patient=False)
        bucket, _, key = path.partition("/")
        with explained("reach", url):
            try:
                filesystem.call_s3("list_objects_v2", Bucket=bucket, Prefix=key, MaxKeys=1)
            except PermissionError as error:  # reading a file does not need the right to list
                if _EXPIRED.search(str(error)):
                    raise
            except ValueError as error:  # an endpoint that is no URL
                raise _told(error, "reach", url) from None


@contextmanager
def explained(action: str, url: str, *passed_on: type[OSError]) -> Iterator[None]:
    try:
        yield
    except passed_on:
        raise
    except Exception as error:
        library = type(error).__module__.partition(".")[0]
        if isinstance(error, OSError) or library in _LIBRARIES:
            raise _told(error, action, url) from error
        raise


def _told(error: Exception, action: str, url: str) -> PalladioError:
    cause = str(getattr(error, "strerror", None) or error).strip().rstrip(".") or "it did not answer in time"
    kind, remedy = PalladioError, "Check its permissions." if isinstance(error, PermissionError) else ""
    if scheme(url) in S3:
        if re.search("bucket does not exist|invalid bucket name", cause, re.IGNORECASE):
            kind, cause = InputError, f"there is no bucket {public(url).split('/')[2]!r}"
            remedy = "Check its name, or create it."
        elif _EXPIRED.search(cause) or cause == "Bad Request":  # the answer to a HEAD has no body to say more
            remedy = "If your credentials have expired, renew AWS_SESSION_TOKEN or run `aws sso login`."
        elif isinstance(error, PermissionError) or re.search("credentials|profile", cause, re.IGNORECASE):
            remedy = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, and their rights."
        else:
            remedy = "Check that the store is up, and that AWS_ENDPOINT_URL names it."
    elif scheme(url) in GOOGLE and re.search("credentials|token|forbidden|anonymous", cause, re.IGNORECASE):
        remedy = "Sign in with `gcloud auth application-default login`, and check your rights to the bucket."
    return kind(without_secrets(f"Cannot {action} {public(url)}: {cause}. {remedy}".strip()))
