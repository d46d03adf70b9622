"""Ray has two kinds of address, and waits for minutes at the wrong one. Here a mix-up is told at once."""

import os
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from palladio_ray.errors import InputError, PalladioError
from palladio_ray.filesystem import public

ADDRESS_VARIABLES = ("RAY_API_SERVER_ADDRESS", "RAY_ADDRESS")
_TASK_PORTS = (6379, 10001)  # the defaults of the GCS and of Ray Client
_SECONDS = 4


def address_in_environment() -> str | None:
    addresses = (os.environ.get(name, "") for name in ADDRESS_VARIABLES)
    return next((address for address in addresses if address.startswith(("http://", "https://"))), None)


def jobs_address(given: str | None) -> str:
    """The URL of a cluster's Jobs API."""
    if not (address := given or address_in_environment()):
        raise InputError("Name the cluster with --address http://HEAD:8265, or set RAY_API_SERVER_ADDRESS.")
    url = address.rstrip("/") if "://" in address else f"http://{address}"
    with suppress(ValueError):
        parts = urlsplit(url)
        web = parts.scheme in ("http", "https") and parts.hostname and parts.port not in _TASK_PORTS
        if web and address not in ("auto", "local"):
            return url
    raise InputError(
        f"{public(address)} is not the address of Ray's Jobs API, which is like http://HEAD:8265. "
        "`palladio-ray run --ray` takes the other kinds: local, auto or HEAD:6379."
    )


def check_task_address(address: str) -> None:
    """Refuse what `ray.init` could not connect to."""
    if address in ("auto", "local"):
        return
    wrong = InputError(
        f"--ray takes local, auto or the head's own address, like HEAD:6379, not {public(address)}. "
        "`palladio-ray submit --address` takes that of the Jobs API, like http://HEAD:8265."
    )
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        raise wrong from None
    if parts.scheme not in ("", "ray") or not host or not port:
        raise wrong
    try:
        connection = socket.create_connection((host, port), _SECONDS)
    except OSError as error:
        raise PalladioError(
            f"Cannot reach Ray at {public(address)}: {error.strerror or error}. Check that the cluster is up."
        ) from None
    answer = b""
    with connection, suppress(OSError):
        connection.sendall(b"GET /api/version HTTP/1.0\r\n\r\n")
        answer = connection.recv(5)
    if answer == b"HTTP/":
        raise wrong


def token_refused(address: str) -> PalladioError:
    return PalladioError(
        f"Ray at {address} needs its token, and it is missing or wrong here. Set RAY_AUTH_MODE=token and "
        "RAY_AUTH_TOKEN (`ray get-auth-token` on the head prints it), or RAY_AUTH_MODE=disabled if the "
        "cluster has none."
    )
