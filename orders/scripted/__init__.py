"""The scripted provider's plans for the order and product tools. `orders/scripted.toml` names them."""
