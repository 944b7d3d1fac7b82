"""The model server, with the parts of Ollama's own API that the product uses."""

from tests.support.http_server import HttpResponse
from tests.support.model_server import ModelServer


class FakeOllama(ModelServer):
    def __init__(self):
        super().__init__()
        self.models, self.created, self.pulled = {}, [], []
        self.library, self.allows_create, self.version = {}, True, "0.24.0"

    def add(
        self, name, parameters, *, capabilities=("completion",), context=32768, layout=(), **more
    ):
        """`layout` holds facts of the architecture, such as `block_count`."""
        info = {"general.architecture": "x", "general.parameter_count": parameters}
        info |= {f"x.{fact}": value for fact, value in dict(layout).items()}
        shown = {"model_info": info | {"x.context_length": context}, "capabilities": capabilities}
        self.models[name] = shown | more

    def _respond(self, request):
        if request.path == "/api/version":
            return HttpResponse.of({"version": self.version})
        if request.path == "/api/tags":
            return HttpResponse.of({"models": [{"name": name} for name in self.models]})
        name = request.json["model"]
        if request.path == "/api/show":
            return HttpResponse.of(self.models.get(name) or self.models[f"{name}:latest"])
        if request.path == "/api/create":
            if not self.allows_create:
                return HttpResponse.of({"error": "read-only file system"}, 500)
            self.created.append(request.json)
            self.models[name] = self.models[request.json["from"]]
            return HttpResponse.of({"status": "success"})
        if request.path == "/api/pull":
            self.pulled.append(name)
            if name not in self.library:
                return HttpResponse.of({"error": "file does not exist"})
            self.add(name, self.library[name])
            return HttpResponse.of({"completed": 10**9, "total": 2 * 10**9})
        return super()._respond(request)
