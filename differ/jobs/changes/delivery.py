"""Runs the workflows of the change events that are waiting."""

from datetime import UTC, datetime

from differ.jobs.contract import JobError, Resources
from differ.jobs.parameters import by_name
from differ.notify import hooks
from differ.notify.courier import Courier
from differ.notify.errors import DeliveryError
from differ.state import outbox
from differ.state.outbox import Item


async def deliver(resources: Resources) -> None:
    """One pass. An event whose workflow fails is kept, and tried again."""
    if not await resources.state.read(outbox.any_due, "change"):
        return
    from differ.jobs.workflow.runner import Runner, StepError, origin

    async def send(item: Item) -> None:
        loaded, event = resources.site.jobs.get(item.job), dict(item.payload)
        triggers = [
            each for each in getattr(loaded and loaded.job, "on_change", ()) if each.workflow == item.destination
        ]
        if not triggers:
            raise DeliveryError(f"{item.job} has no on_change with the workflow {item.destination} now")
        # Triggers may have been edited since, and several may share a workflow.
        parameters = event.pop("parameters")
        trigger = next((each for each in triggers if each.parameters == parameters), triggers[0])
        values = origin(resources, item.job, event.pop("run"), event.pop("schedules"))
        values |= by_name(trigger.parameters) | event.pop("columns") | event
        values |= {"event_id": item.id, "changed_at": datetime.fromtimestamp(item.created, UTC)}
        try:
            await runner.run(trigger.loaded, values)
        except JobError as error:
            raise DeliveryError(str(error), wait=error.wait if isinstance(error, StepError) else 0) from None

    async with Runner(resources) as runner:
        await Courier(resources, "change", send).run()
    await resources.state.write(hooks.events_attempted, resources.site, resources.clock.now())
