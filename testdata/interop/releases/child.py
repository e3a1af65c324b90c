"""The stdio server behind a gateway. It uses no SDK, since a gateway may leave a copy for each request."""
import json
import sys
import time

TOOL = {
    "name": "slow_echo",
    "description": "Logs the text, and returns it after 300 ms.",
    "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
}


def send(**members):
    print(json.dumps({"jsonrpc": "2.0", **members}), flush=True)


def answer(method, params):
    if method == "initialize":
        return {"result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}, "logging": {}},
                           "serverInfo": {"name": "child", "version": "1"}}}
    if method in ("ping", "logging/setLevel"):
        return {"result": {}}
    if method == "tools/list":
        return {"result": {"tools": [TOOL]}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "Method not found"}}
    text = params.get("arguments", {}).get("text")
    if params.get("name") != TOOL["name"] or not isinstance(text, str):
        return {"error": {"code": -32602, "message": "Invalid params"}}
    send(method="notifications/message", params={"level": "info", "data": f"echoing {text}"})
    time.sleep(0.3)
    return {"result": {"content": [{"type": "text", "text": text}]}}


for line in sys.stdin:
    message = json.loads(line)
    if "id" in message and "method" in message:
        send(id=message["id"], **answer(message["method"], message.get("params", {})))
