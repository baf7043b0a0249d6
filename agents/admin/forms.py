"""The admin's forms for agents, models and budgets."""

from django import forms
from unfold import widgets

from agents import registry
from agents.assembly import line_up
from agents.core import ModelMisconfigured
from agents.models import AgentConfig, Budget, ModelSettings
from chatsite.tenants.scope import tenant_scope


class AgentForm(forms.ModelForm[AgentConfig]):
    tools = forms.MultipleChoiceField(
        choices=lambda: [(name, name) for name in registry.tools],
        required=False,
        widget=widgets.UnfoldAdminCheckboxSelectMultipleWidget,
        label="Or only these",
    )


class ModelSettingsForm(forms.ModelForm[ModelSettings]):
    provider = forms.ChoiceField(
        choices=lambda: [(name, name) for name in registry.providers], widget=widgets.UnfoldAdminSelectWidget
    )
    new_api_key = forms.CharField(
        label="API key",
        required=False,
        max_length=4000,
        widget=widgets.UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"}),
        help_text="Stored encrypted and never shown. Leave it empty to keep the stored key. "
        "Changing the provider or the endpoint clears the stored key.",
    )

    def full_clean(self) -> None:
        super().full_clean()  # Only after this does the instance hold the new endpoint.
        if not self.is_bound or self.errors:
            return
        if key := self.cleaned_data["new_api_key"]:
            self.instance.set_api_key(key)
        try:
            spec = self.instance.spec()
            registry.provider_factory(spec.provider)(spec)
        except ModelMisconfigured as error:
            self.add_error(None, str(error))


class BudgetForm(forms.ModelForm[Budget]):
    def clean(self) -> None:
        given = self.cleaned_data
        if "tenant" in given and any(name.endswith("dollars") and given[name] is not None for name in given):
            with tenant_scope(given["tenant"].pk):
                for model in (model for agent in AgentConfig.objects.all() for model in line_up(agent).models):
                    if not model.prices:
                        raise forms.ValidationError(
                            f"The price of {model.model} is not known, so a cap in dollars would stop it answering. "
                            "Give its price in the model's profile, or cap tokens."
                        )
