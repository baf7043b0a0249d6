from django.urls import path

from orders import rest

urlpatterns = [path("api/orders", rest.OrdersView.as_view())]
