"""`brain serve`: MCP, REST and OAuth over HTTP."""
