"""Product files: Shopify's and WooCommerce's exports, and a plain table."""
