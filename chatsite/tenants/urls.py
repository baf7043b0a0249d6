from django.urls import path

from chatsite.tenants import signin

urlpatterns = [
    path("signin", signin.sign_in, name="signin"),
    path("signout", signin.sign_out, name="signout"),
]
