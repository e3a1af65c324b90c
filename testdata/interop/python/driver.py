"""The driver of docs/clients.md for the client of the official Python SDK."""

import asyncio
import contextlib
import json
import logging
import os
import sys
from datetime import timedelta
from importlib.metadata import version

import httpx
from mcp import ClientSession, McpError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

LISTS = {
    "tools/list": "list_tools",
    "prompts/list": "list_prompts",
    "resources/list": "list_resources",
    "resources/templates/list": "list_resource_templates",
}
# The SDK raises errors with these codes by itself, so they are no server's.
OWN_CODES = (httpx.codes.REQUEST_TIMEOUT, types.CONNECTION_CLOSED, 32600)


def emit(**line):
    print(json.dumps(line), flush=True)


def plain(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


class Unsupported(Exception):
    pass


class Diagnostics(logging.Handler):
    def emit(self, record):
        emit(event="diagnostic", text=record.getMessage())


def callbacks(connect):
    def answering(method, result):
        async def callback(_context, params):
            emit(event="input", method=method, params=plain(params))
            return result

        return callback

    async def list_roots(_context):
        return types.ListRootsResult(roots=connect["roots"])

    async def log(params):
        emit(event="notification", method="notifications/message", params=plain(params))

    made = {"logging_callback": log}
    if "elicitation" in connect:
        made["elicitation_callback"] = answering("elicitation/create", types.ElicitResult(**connect["elicitation"]))
    if "sampling" in connect:
        made["sampling_callback"] = answering("sampling/createMessage", types.CreateMessageResult(**connect["sampling"]))
    if "roots" in connect:
        made["list_roots_callback"] = list_roots
    return made


async def open_streams(stack, connect):
    if connect["transport"] == "stdio":
        program, *arguments = connect["command"]
        transport = stdio_client(StdioServerParameters(command=program, args=arguments))
    elif connect["transport"] == "sse":
        transport = sse_client(connect["url"])
    else:
        transport = streamable_http_client(connect["url"])
    return (await stack.enter_async_context(transport))[:2]


class Connection:
    """Holds the client in a task of its own, since one task must both enter and leave the SDK's context managers."""

    def __init__(self, connect):
        self.session = asyncio.get_running_loop().create_future()
        self.closing = asyncio.Event()
        self.task = asyncio.create_task(self.hold(connect))

    async def hold(self, connect):
        """Returns why the connection has ended."""
        try:
            async with contextlib.AsyncExitStack() as stack:
                streams = await open_streams(stack, connect)
                session = await stack.enter_async_context(ClientSession(*streams, **callbacks(connect)))
                await session.initialize()
                if "logLevel" in connect:
                    await session.set_logging_level(connect["logLevel"])
                self.session.set_result(session)
                await self.closing.wait()
        except (Exception, asyncio.CancelledError) as error:
            # The SDK raises a transport's errors here, and not in the call that waits.
            emit(event="error", message=repr(error))
            return repr(error)
        return "the client was closed"

    async def use(self, work):
        """Returns what the work on the session comes to, unless the connection ends first."""

        async def on_session():
            return await work(await asyncio.shield(self.session))

        working = asyncio.create_task(on_session())
        try:
            await asyncio.wait([working, self.task], return_when=asyncio.FIRST_COMPLETED)
            if not working.done():
                raise ConnectionError(self.task.result())
            return working.result()
        finally:
            working.cancel()

    async def close(self):
        self.closing.set()
        if not self.session.done():
            self.task.cancel()
        await asyncio.wait([self.task])


async def request(session, command):
    method, params = command["method"], command["params"]

    async def report(progress, total, message):
        emit(event="progress", id=command["id"], params={"progress": progress, "total": total, "message": message})

    if method == "tools/call":
        timeout = timedelta(milliseconds=command["timeoutMs"]) if "timeoutMs" in command else None
        progress = report if command.get("progress") else None
        return await session.call_tool(params["name"], params.get("arguments"), timeout, progress, meta=params.get("_meta"))
    if "timeoutMs" in command:
        raise Unsupported(f"a timeout for {method} alone")
    if method == "prompts/get":
        return await session.get_prompt(params["name"], params.get("arguments"))
    if method == "resources/read":
        return await session.read_resource(params["uri"])
    if method not in LISTS:
        raise Unsupported(method)
    return await getattr(session, LISTS[method])(params=types.PaginatedRequestParams(**params))


class Driver:
    def __init__(self):
        self.connection = None
        self.running = {}

    async def perform(self, command):
        match command["do"]:
            case "ping":
                pass
            case "cancel":
                if target := self.running.get(command["target"]):
                    target.cancel()
            case "close":
                await self.close()
            case "connect":
                await self.close()
                self.connection = connection = Connection(command)
                try:
                    await connection.use(lambda _session: asyncio.sleep(0))
                except asyncio.CancelledError:
                    connection.task.cancel()
                    raise
            case "request":
                if not self.connection:
                    raise ConnectionError("not connected")
                result = await self.connection.use(lambda session: request(session, command))
                return {} if command.get("discard") else plain(result)
            case other:
                raise Unsupported(other)
        return {}

    async def close(self):
        connection, self.connection = self.connection, None
        if connection:
            await connection.close()

    async def answer(self, command):
        try:
            emit(id=command["id"], result=await self.perform(command))
        except Unsupported as error:
            emit(id=command["id"], unsupported=str(error))
        except (Exception, asyncio.CancelledError) as error:
            from_server = isinstance(error, McpError) and error.error.code not in OWN_CODES
            emit(id=command["id"], error={"message": repr(error)} | ({"code": error.error.code} if from_server else {}))
        finally:
            del self.running[command["id"]]


async def main():
    logging.basicConfig(level=logging.WARNING, handlers=[Diagnostics()])
    emit(
        event="ready",
        contract=1,
        name=f"mcp {version('mcp')}",
        transports=["stdio", "http", "sse"],
        revisions=["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"],
        features=["cancel", "progress", "timeout", "logging", "diagnostics", "elicitation", "elicitation-url", "sampling", "roots"],
    )
    driver = Driver()
    while line := await asyncio.to_thread(sys.stdin.buffer.readline):
        command = json.loads(line)
        driver.running[command["id"]] = asyncio.create_task(driver.answer(command))
    os._exit(0)


asyncio.run(main())
