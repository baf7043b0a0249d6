"""The REST routes for conversations, guests and handoffs, the WebSockets, and the OpenAPI document."""
