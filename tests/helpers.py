import os
import sys

import mcp


def texts(reply):
    return [item.text for item in reply[reply.ITEMS]]


def mcp_process(*options, code=None, cwd=None):
    """The official client, on a real `brain mcp`."""
    arguments = ["-c", code] if code else ["-m", "openbrain"]
    return mcp.Client(
        mcp.StdioServerParameters(
            command=sys.executable,
            args=[*arguments, "mcp", *options],
            env=dict(os.environ),
            cwd=cwd,
        )
    )


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content
