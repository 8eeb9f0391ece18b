"""The API's description: as OpenAPI, and as a page."""

from typing import Any

from fastapi import FastAPI, Response

from differ.web.access import GuardedRoute, Viewer, page_router
from differ.web.api import shapes
from differ.web.api.answers import json

router = page_router()

_REFUSAL = {
    "description": "The request is refused.",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}},
}


def describe(app: FastAPI) -> dict[str, Any]:
    """What FastAPI works out, with the logins, roles and refusals that it cannot know of."""
    document: dict[str, Any] = app.openapi() | {"servers": [{"url": app.root_path or "/"}]}
    roles = {
        route.name: route.role for route in app.routes if isinstance(route, GuardedRoute) and route.include_in_schema
    }
    for operation in (each for methods in document["paths"].values() for each in methods.values()):
        if role := roles[operation["operationId"]]:
            operation |= {"security": [{"token": []}], "x-role": role}
            operation["responses"].pop("422", None)
            operation["responses"]["default"] = _REFUSAL
    components = document["components"]
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    components["schemas"] = {name: shape for name, shape in components["schemas"].items() if "Validation" not in name}
    components["schemas"]["Refusal"] = shapes.Refusal.model_json_schema()
    return document


@router.get("/api/openapi.json")
async def openapi(context: Viewer) -> Response:
    return json(context.request.app.state.openapi)


@router.get("/api-reference")
async def reference(context: Viewer) -> Response:
    document, topics = context.request.app.state.openapi, dict[str, list[dict[str, Any]]]()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            call = {"call": f"{method.upper()} {path}", "takes": _takes(operation, document)}
            topics.setdefault(operation["tags"][0], []).append(operation | call)
    return context.page("api.html", topics=topics, address=context.runtime.settings.dashboard.url)


def _takes(operation: dict[str, Any], document: dict[str, Any]) -> list[str]:
    """The names in its query, and in its body."""
    names = [each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"]
    if "requestBody" in operation:
        body = operation["requestBody"]["content"]["application/json"]["schema"]
        shape = body.get("anyOf", [body])[0].get("$ref", "").rpartition("/")[2]
        names += document["components"]["schemas"].get(shape, {}).get("properties", ())
    return names
