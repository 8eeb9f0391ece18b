"""Sends the notifications that are waiting."""

import asyncio
from functools import partial
from importlib import import_module

from differ.notify import formats, webhooks
from differ.notify.courier import Courier, SendContext
from differ.notify.errors import DeliveryError
from differ.state import outbox
from differ.state.outbox import Item
from differ.state.schema import to_json


async def deliver(context: SendContext) -> None:
    """One pass. The libraries that send are slow to import, so that is left to a thread, once they are needed."""
    mail, webhook = await context.state.read(lambda db: (outbox.any_due(db, "mail"), outbox.any_due(db, "webhook")))
    if not (mail or webhook):
        return
    for module in ("messages", "mail", "http"):
        await asyncio.to_thread(import_module, f"{__package__}.{module}")
    passes = [Courier(context, "mail", partial(_mail, context)).run()] if mail else []
    passes += [_post_all(context)] if webhook else []
    for outcome in await asyncio.gather(*passes, return_exceptions=True):
        if outcome:
            raise outcome


async def _mail(context: SendContext, item: Item) -> None:
    from differ.notify.mail import send_mail
    from differ.notify.messages import compose

    site = context.site
    subject, body, fault = compose(site, item.payload)
    if fault and not item.attempts:
        context.log.warning("mail.template_broken", error=fault)
    await send_mail(site.settings.email, site.home, item.recipients or (), subject, body, identity=item.id)


async def _post_all(context: SendContext) -> None:
    from differ.notify.http import Http
    from differ.notify.messages import link, subject_of

    site = context.site

    async def post(item: Item) -> None:
        name = f"the webhook {item.destination}"
        if not (endpoint := webhooks.endpoint_of(site, item.job, item.destination)):
            raise DeliveryError(f"{name} is no longer in the site's files")
        facts = {"id": item.id, "link": link(site, item.payload), **item.payload}
        body = to_json(formats.body(formats.format_of(endpoint), facts, subject_of(site, item.payload)))
        headers = {"Content-Type": "application/json", "Idempotency-Key": item.id}
        await http.request(name, endpoint, "POST", headers=headers, body=body.encode())

    async with Http(site.home) as http:
        await Courier(context, "webhook", post).run()
