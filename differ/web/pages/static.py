"""Serves the files in static/, which the login page needs too."""

from pathlib import PurePath

from fastapi import HTTPException, Response

from differ.web import assets
from differ.web.access import Anyone, page_router

router = page_router()


@router.get("/static/{name}")
async def static(context: Anyone, name: str, v: str = "") -> Response:
    if name not in assets.FILES:
        raise HTTPException(404)
    keep = "max-age=31536000, immutable" if v == assets.VERSION else "no-cache"
    return Response(assets.FILES[name], 200, {"Cache-Control": keep}, assets.TYPES[PurePath(name).suffix])
