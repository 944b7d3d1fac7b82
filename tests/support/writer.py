"""A writer whose prose holds no figure, so that it is never asked to mend it."""


def recommend(world, hypothesis, words="Words"):
    def prose(call):
        texts = [name for name, field in call.schema["properties"].items() if "enum" not in field]
        lists = {"depends_on": [], "monitor": [], "timeline": []}
        return call.random(**dict.fromkeys(texts, words) | lists, hypothesis=hypothesis)

    world.server.on("WriterReply", prose)
