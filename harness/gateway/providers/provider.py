"""What the attempts at one provider share."""

import threading

from harness.gateway.errors import BadProvider, ProviderFailed
from harness.gateway.providers.credentials import Credentials
from harness.gateway.providers.upstream import Upstream
from harness.gateway.redaction import Secrets
from harness.gateway.routes import Route


class Provider:
    def __init__(self, route: Route, secrets: Secrets) -> None:
        """Raises BadProvider. Only a token command is run; the provider is not called."""
        self.settings = route.settings
        self.secrets = secrets
        self.credentials = Credentials(route, secrets)
        self.places = threading.Semaphore(route.settings.concurrency)
        self.upstream: Upstream
        try:
            key = self.credentials.key()
        except ProviderFailed as error:
            raise BadProvider(str(error)) from None
        if route.settings.kind == "http":
            from harness.gateway.providers.endpoint import Endpoint

            self.upstream = Endpoint(route.settings, self.credentials.headers)
        else:
            from harness.gateway.providers.cloud import Cloud

            self.upstream = Cloud(route, self.credentials.headers, key, secrets)
