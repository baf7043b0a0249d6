"""The route of the orders API."""

from django.urls import path

from orders import api

urlpatterns = [path("api/orders", api.OrdersView.as_view())]
