"""What a client wrote outside a run's folder."""

from autodecision.schemas.base import File, Stored


class Delivery(Stored):
    path: str


DELIVERY = File("handover.json", Delivery)
