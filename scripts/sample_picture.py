"""Remakes docs/images/brief.png from the tests' sample brief, whose replies are scripted.

Needs poppler's `pdftoppm`. From the project's root: python -m scripts.sample_picture
"""

import subprocess
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageOps

from autodecision.reports.brief.page_layout import brief_layout
from autodecision.reports.pdf import to_pdf
from tests.support.briefs import sample_brief

PICTURE = Path(__file__).parents[1] / "docs/images/brief.png"


def main() -> None:
    pdf = to_pdf(brief_layout(sample_brief())).content
    command = ["pdftoppm", "-png", "-r", "150", "-singlefile", "-"]
    drawn = subprocess.run(command, input=pdf, capture_output=True, check=True).stdout
    page = Image.open(BytesIO(drawn)).convert("RGB")
    above_footer = page.crop((0, 0, page.width, page.height * 93 // 100))
    text = above_footer.crop(ImageOps.invert(above_footer).getbbox())
    PICTURE.parent.mkdir(exist_ok=True)
    ImageOps.expand(text, 56, "white").quantize(96).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
