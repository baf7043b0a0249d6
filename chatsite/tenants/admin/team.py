"""The admin's pages for staff accounts and their roles."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group, User
from django.contrib.auth.password_validation import validate_password
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold import widgets
from unfold.admin import TabularInline
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm

from chatsite.tenants.access.staff import is_operator
from chatsite.tenants.admin.base import TenantAdmin
from chatsite.tenants.admin.guard import GuardedAdmin, once
from chatsite.tenants.models import Membership, Role

admin.site.unregister([User, Group])


class MembershipInline(TabularInline):
    model = Membership
    extra = 1
    verbose_name = "tenant"
    verbose_name_plural = "Tenants that this user works for"


class _HashedAhead:
    """Makes a form use the password hash from `work_ahead`, since hashing is too slow for a transaction."""

    cleaned_data: dict[str, Any]

    def set_password_and_save(self, user: User, commit: bool = True) -> User:
        if self.cleaned_data["set_usable_password"]:
            user.password = once(make_password, self.cleaned_data["password1"])
        else:
            user.set_unusable_password()
        if commit:
            user.save()
        return user


class NewUserForm(_HashedAhead, UserCreationForm):
    pass


class NewPasswordForm(_HashedAhead, AdminPasswordChangeForm):
    pass


@admin.register(User)
class StaffAdmin(auth_admin.UserAdmin[User], GuardedAdmin):
    """Staff accounts. They span tenants, so only the operator manages them."""

    form, add_form, change_password_form = UserChangeForm, NewUserForm, NewPasswordForm
    inlines = (MembershipInline,)
    unwatched_fields = ("last_login",)
    list_display = ("username", "email", "is_active", "is_superuser")
    list_filter = ("is_active", "is_superuser")
    fieldsets = ((None, {"fields": ("username", "password", "first_name", "email", "is_active", "is_superuser")}),)

    def has_module_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return is_operator(request)

    has_view_permission = has_add_permission = has_change_permission = has_delete_permission = has_module_permission

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        # The check for stale pages reads these for every row in the list.
        return super().get_queryset(request).prefetch_related("groups", "user_permissions")

    def work_ahead(self, request: HttpRequest) -> None:
        if password := request.POST.get("password1"):
            once(make_password, password)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = True
        super().save_model(request, obj, form, change)


class NewMemberForm(forms.ModelForm[Membership]):
    username = forms.CharField(max_length=150, widget=widgets.UnfoldAdminTextInputWidget)
    first_name = forms.CharField(
        max_length=150, widget=widgets.UnfoldAdminTextInputWidget, help_text="Customers see it beside replies."
    )
    email = forms.EmailField(label="E-mail address", max_length=254, widget=widgets.UnfoldAdminEmailInputWidget)
    password = forms.CharField(
        strip=False,
        validators=[validate_password],
        widget=widgets.UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"}),
    )

    def clean_username(self) -> str:
        User.username_validator(name := User.normalize_username(self.cleaned_data["username"]))
        if User.objects.filter(username__iexact=name).exists():
            raise forms.ValidationError("This name is taken. Only the operator can add someone who has an account.")
        return str(name)


@admin.register(Membership)
class TeamAdmin(TenantAdmin):
    seen_by = Role.OWNER
    list_display = ("user", "role", "tenant")
    list_select_related = ("user", "tenant")
    actions = None

    def get_fields(self, request: HttpRequest, obj: Membership | None = None) -> tuple[str, ...]:
        return ("tenant", "role") if obj else ("tenant", "role", *NewMemberForm.declared_fields)

    def get_form(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        return super().get_form(request, obj, **kwargs if obj else kwargs | {"form": NewMemberForm})

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).order_by("tenant", "-role", "pk")

    def has_work_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # So that a tenant's last owner cannot lock everyone out.
        is_own = obj is not None and obj.user_id == request.user.pk and not is_operator(request)
        return super().has_work_permission(request, obj) and not is_own

    def work_ahead(self, request: HttpRequest) -> None:
        if password := request.POST.get("password"):
            once(make_password, password)

    def save_model(self, request: HttpRequest, obj: Membership, form: Any, change: bool) -> None:
        if not change:
            account = {name: form.cleaned_data[name] for name in NewMemberForm.declared_fields}
            account["password"] = once(make_password, account["password"])
            account["email"] = User.objects.normalize_email(account["email"])
            obj.user = User.objects.create(**account, is_staff=True)
        super().save_model(request, obj, form, change)
