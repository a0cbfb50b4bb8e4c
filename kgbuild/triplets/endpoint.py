"""An OpenChat-compatible endpoint, reached only as the user named it."""

import ipaddress
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from kgbuild.errors import KgbuildError
from kgbuild.options import EndpointOptions
from kgbuild.records import Reply

_LONGEST_BODY = 4_000_000
LONGEST_REPLY = 200_000


class NoReply(Exception):
    """A request failed, and a later run may do better. `outage` blames the server."""

    def __init__(self, reason: str, outage: bool = False) -> None:
        super().__init__(reason)
        self.outage = outage


def base_url(endpoint: str) -> str:
    try:
        parts = urlsplit(endpoint.strip() if "://" in endpoint else f"http://{endpoint.strip()}")
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or parts.username or parts.query:
        raise KgbuildError(
            "--endpoint must be an address such as http://localhost:18888, with no password or "
            "query in it. Put a key in KGBUILD_API_KEY."
        )
    path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/v1")
    return f"{parts.scheme}://{parts.netloc}{path}/v1"


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


class Endpoint:
    def __init__(self, url: str, options: EndpointOptions) -> None:
        self.url = url
        self._options = options
        self._served: list[str] = []
        try:
            verify = ssl.create_default_context(cafile=options.ca_file) if options.ca_file else True
        except OSError:
            raise KgbuildError(f"{options.ca_file}: not a readable PEM certificate.") from None
        self._client = openai.OpenAI(
            base_url=url,
            api_key="unused",
            timeout=openai.Timeout(options.timeout, connect=min(10, options.timeout)),
            max_retries=options.retries,
            http_client=openai.DefaultHttpxClient(
                trust_env=False,
                follow_redirects=False,
                verify=verify,
                event_hooks={"request": [self._own_headers], "response": [_cap]},
            ),
        )

    def _own_headers(self, request: Any) -> None:
        """The client copies OPENAI_* variables into headers for any host, so all are redone."""
        request.headers.clear()
        request.headers["host"] = request.url.netloc.decode()
        request.headers["accept"] = "application/json"
        request.headers["user-agent"] = "kgbuild"
        if request.content:
            request.headers["content-type"] = "application/json"
            request.headers["content-length"] = str(len(request.content))
        if self._options.api_key:
            request.headers["authorization"] = f"Bearer {self._options.api_key}"

    def close(self) -> None:
        self._client.close()

    def _models(self) -> list[str]:
        """Waits for a server that is still loading. Empty if it does not list its models."""
        deadline = time.monotonic() + self._options.wait
        while True:
            try:
                listed = self._client.with_options(max_retries=0, timeout=10).models.list()
                return [model.id for model in listed.data]
            except (openai.NotFoundError, AttributeError, TypeError, ValueError):
                return []
            except openai.APIConnectionError as error:
                problem = str(error.__cause__ or error).rstrip(".")
                hopeless = "CERTIFICATE" in problem
            except openai.APIStatusError as error:
                self._stop_if_refused(error.status_code, [])
                problem, hopeless = f"HTTP {error.status_code}", not _is_busy(error.status_code)
            if hopeless or time.monotonic() >= deadline:
                raise KgbuildError(
                    f"The endpoint {self.url} does not answer ({problem}). Start it or correct "
                    "--endpoint. --wait allows longer for loading, and --ca-file a private CA."
                )
            time.sleep(0.5)

    def choose_model(self) -> str:
        self._served = served = self._models()
        name = self._options.llm
        if name is None and not served:
            raise KgbuildError(f"{self.url} lists no models. Check --endpoint, or give --llm.")
        if name and served and name not in served and f"{name}:latest" not in served:
            raise KgbuildError(
                f"{self.url} has no model {name!r}. Give --llm one of: {', '.join(served)}."
            )
        return name or served[0]

    def _stop_if_refused(self, status: int, served: list[str]) -> None:
        models = f" Its models are: {', '.join(served)}." if served else ""
        if status in (401, 403):
            raise KgbuildError(
                f"{self.url} refused the key (HTTP {status}). Put a valid one in "
                f"KGBUILD_API_KEY.{models}"
            ) from None
        if status == 404:
            raise KgbuildError(
                f"{self.url} has no such model or path (HTTP 404). Check --llm and "
                f"--endpoint.{models}"
            ) from None
        if 300 <= status < 400:
            raise KgbuildError(
                f"{self.url} redirects elsewhere, which kgbuild does not follow. Give --endpoint "
                "the final address."
            ) from None

    def ask(self, request: dict[str, Any]) -> Reply:
        """Servers quote the prompt in their errors, so no error's body is passed on."""
        try:
            completion = self._client.chat.completions.create(**request)
            choice, usage = completion.choices[0], completion.usage
            text = choice.message.content or ""
            spent = (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)
        except openai.APITimeoutError:
            raise NoReply("timed out", outage=True) from None
        except openai.APIConnectionError as error:
            own = error.__cause__
            raise (
                own if isinstance(own, NoReply) else NoReply("no connection", outage=True)
            ) from None
        except openai.APIStatusError as error:
            self._stop_if_refused(error.status_code, self._served)
            raise NoReply(f"HTTP {error.status_code}", _is_busy(error.status_code)) from None
        except (openai.APIError, AttributeError, IndexError, TypeError, ValueError):
            # OpenChat answers a prompt that is too long with HTTP 200 and an array.
            raise NoReply("not a completion (is the prompt too long?)") from None
        if not isinstance(text, str) or not text.strip():
            raise NoReply("empty completion")
        if len(text) > LONGEST_REPLY:
            raise NoReply(f"over {LONGEST_REPLY:,} characters")
        return Reply(text.encode(errors="replace").decode(), choice.finish_reason, *spent)


class _Capped(httpx2.SyncByteStream):
    """A server that never stops sending must not fill the memory."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            if (size := size + len(chunk)) > _LONGEST_BODY:
                raise NoReply(f"over {LONGEST_REPLY:,} characters")
            yield chunk

    def close(self) -> None:
        self._stream.close()


def _cap(response: Any) -> None:
    response.headers.pop("content-encoding", None)  # None was asked for, and it could hide a bomb.
    response.stream = _Capped(response.stream)


def _is_busy(status: int) -> bool:
    return status == 429 or status >= 500
