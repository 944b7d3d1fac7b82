"""One module per protocol, named as the protocol is. Each has

    async def design(client: ClientCore, request: ITS_REQUEST) -> Design

which checks the request, costs nothing and writes nothing.
"""
