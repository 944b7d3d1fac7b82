"""What a reader must be told about the models behind a document."""

from collections.abc import Iterable

from autodecision.schemas.models import Model


def no_advice(model: str) -> str:
    return (
        f"This shows the machinery and is no advice: {model} is a very small model,"
        " with under about three billion parameters."
    )


def no_advice_caveats(models: Iterable[Model]) -> list[str]:
    unfit = dict.fromkeys(each.id for each in models if not each.profile.advises)
    return [no_advice(name) for name in unfit]
