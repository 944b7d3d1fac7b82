"""Remakes docs/images/web.png: the web app's sliders on the recorded example.

Needs `chromium` on PATH. From the project's root: python -m scripts.web_picture
"""

import asyncio
import shutil
import tempfile
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.async_api import async_playwright

from autodecision import Client
from autodecision.settings import Settings
from autodecision.web.pages import run_path
from autodecision.web.server import listen, server_for

PICTURE = Path(__file__).parents[1] / "docs/images/web.png"


async def screenshot(link: str, page_address: str) -> bytes:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = await browser.new_page(viewport={"width": 1280, "height": 900})
        await page.goto(link)
        await page.goto(page_address)
        await page.locator("#what-if").wait_for()  # An error page is no picture of the app.
        return await page.screenshot()


async def example_page() -> bytes:
    with tempfile.TemporaryDirectory() as home, listen("127.0.0.1", 0) as listener:
        client = Client.from_settings(Settings(home=Path(home)), person="reader")
        path = run_path((await client.example()).name, "what-if")
        address, server = f"http://127.0.0.1:{listener.getsockname()[1]}", server_for(client)
        serving = asyncio.create_task(server.serve([listener]))
        try:
            return await screenshot((await client.web_link(address)).url, address + path)
        finally:
            server.should_exit = True
            await serving


def main() -> None:
    page = Image.open(BytesIO(asyncio.run(example_page()))).convert("RGB")
    page.quantize(128, Image.Quantize.MAXCOVERAGE).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
