"""Remakes docs/images/paper.png: page one of the recorded example's PDF.

Needs poppler's `pdftoppm`. From the project's root: python -m scripts.sample_picture
"""

import asyncio
import subprocess
import tempfile
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageOps

from autodecision import Client
from autodecision.settings import Settings

PICTURE = Path(__file__).parents[1] / "docs/images/paper.png"


async def example_pdf() -> bytes:
    with tempfile.TemporaryDirectory() as home:
        client = Client.from_settings(Settings(home=Path(home)), person="reader")
        return (await client.render((await client.example()).name, "pdf", paper=True)).content


def main() -> None:
    pdf = asyncio.run(example_pdf())
    command = ["pdftoppm", "-png", "-r", "150", "-singlefile", "-"]
    drawn = subprocess.run(command, input=pdf, capture_output=True, check=True).stdout
    page = Image.open(BytesIO(drawn)).convert("RGB")
    above_footer = page.crop((0, 0, page.width, page.height * 93 // 100))
    text = above_footer.crop(ImageOps.invert(above_footer).getbbox())
    PICTURE.parent.mkdir(exist_ok=True)
    ImageOps.expand(text, 56, "white").quantize(96).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
