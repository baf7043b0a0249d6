from django.urls import path

from chatsite.tenants import rest_customers, signin

urlpatterns = [
    path("signin", signin.sign_in, name="signin"),
    path("signout", signin.sign_out, name="signout"),
    path("api/customers/<path:customer_id>", rest_customers.CustomerView.as_view()),
]
