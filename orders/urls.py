"""The routes by which a shop sends its orders and products."""

from django.urls import path

from orders import api

urlpatterns = [path("api/orders", api.OrdersView.as_view()), path("api/products", api.ProductsView.as_view())]
