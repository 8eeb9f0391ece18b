"""Everything that the dashboard shows and does, as JSON.

Send a token from `differ users token NAME` as `Authorization: Bearer TOKEN`. Times are ISO 8601 with an offset.
A refusal has the body `{"error": "..."}`.
"""
