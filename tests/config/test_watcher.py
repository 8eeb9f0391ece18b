import asyncio
import shutil
from contextlib import aclosing

from differ.config.watcher import changes


async def changed(watch):
    await asyncio.wait_for(anext(watch), 30)


async def test_every_atomic_save_is_seen(folder):
    async with aclosing(changes(folder.home, recheck=600)) as watch:
        await changed(watch)
        for number in range(3):
            waiting = asyncio.create_task(changed(watch))
            await asyncio.sleep(0)
            folder.write("schedules/.new", f"# {number}")
            (folder.home / "schedules/.new").replace(folder.home / "schedules/jobs.yaml")
            await waiting


async def test_a_swap_of_links_is_seen(folder):
    configs = folder.home / "configs"
    for version in "12":
        folder.write(f"configs/..{version}/linked.yaml", version)
    (configs / "..data").symlink_to("..1")
    (configs / "linked.yaml").symlink_to("..data/linked.yaml")
    async with aclosing(changes(folder.home, recheck=600)) as watch:
        await changed(watch)
        for version in "21":
            (configs / "..new").symlink_to(f"..{version}")
            (configs / "..new").replace(configs / "..data")
            await changed(watch)


async def test_a_replaced_folder_and_a_file_outside_are_seen(folder):
    async with aclosing(changes(folder.home, lambda: [folder.home / "q.sql"], recheck=0.1)) as watch:
        await changed(watch)
        shutil.rmtree(folder.home / "schedules")
        await changed(watch)
        for name in ("schedules/a.yaml", "schedules/b.yaml", "q.sql"):
            folder.write(name, "# new")
            await changed(watch)


async def test_the_same_contents_are_no_change(folder):
    looks = asyncio.Queue()

    def also():
        looks.put_nowait(None)
        return []

    async with aclosing(changes(folder.home, also, recheck=0.05)) as watch:
        await changed(watch)
        (folder.home / "schedules/jobs.yaml").touch()
        folder.write("schedules/.jobs.yaml.swp", "x")
        waiting = asyncio.create_task(changed(watch))
        for _ in range(5):
            await asyncio.wait_for(looks.get(), 30)
        assert not waiting.done()
        folder.append("schedules/jobs.yaml", "# new")
        await waiting
