"""A server with a tool, two prompts and a resource on the defaults of the Python SDK.

It serves stdio, or Streamable HTTP at http://127.0.0.1:PORT/mcp when given a port.
With PLANT_BUGS set it makes three mistakes of an author's.
"""

import os
import sys

from mcp.server.fastmcp import FastMCP
from mcp.server.fastmcp.prompts.base import UserMessage
from mcp.types import Annotations

planted = "PLANT_BUGS" in os.environ
peer = FastMCP("interop-python")


@peer.tool()
def echo(text: str) -> str:
    """Returns the given text."""
    return text


@peer.prompt()
def greet() -> UserMessage:
    """Asks for a greeting."""
    message = UserMessage("Say hello.")
    if planted:
        message.content.annotations = Annotations(lastModified=5)  # The SDK would refuse a wrong role.
    return message


@peer.prompt()
def welcome(guest: str) -> str:
    """Asks for a welcome."""
    return f"Welcome {guest}"


@peer.resource("interop://note")
def note() -> str:
    if planted:
        os._exit(1)
    return "A note."


if planted:
    print("Server started", flush=True)
if len(sys.argv) > 1:
    peer.settings.port = int(sys.argv[1])
    peer.run("streamable-http")
else:
    peer.run()
