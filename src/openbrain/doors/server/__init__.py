"""`brain serve`: REST, MCP, the web app and Slack's webhook, put together on one port."""
