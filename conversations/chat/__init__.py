"""The pages that customers see: the chat, the widget and the confirmation page."""
