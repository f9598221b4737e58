"""Finding memories: by a query, or from another memory."""
