"""Tells people and systems how jobs are doing: mail and webhooks, through an outbox."""
