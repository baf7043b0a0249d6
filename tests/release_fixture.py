"""Writes this version's database into tests/data/releases, with a row in every table. Run it once for each release.

python -m tests.release_fixture
"""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from chatsite import VERSION
from tests.support.processes.site import ROOT, Site

FACTS = {"secret_key": "the fixture's key", "model_key": "sk-fixture"}

SETTINGS = """
from datetime import timedelta
from uuid import uuid4
from django.utils import timezone
own = {"tenant_id": 1}
model = ModelSettings(**own, provider="openai", model="gpt", in_use=False, profile={"context_window": 8192})
model.set_api_key("sk-fixture")
model.save()
Membership.objects.create(**own, user=User.objects.get(), role=3)
Budget.objects.create(**own, shop_month_dollars="12.5")
ShopRules.objects.create(**own, final_sale_skus="SALE-*")
Connector.objects.create(**own, url="https://shop.example/", is_active=False)
HandoffSettings.objects.create(**own, opening_hours="Mon-Sun 0-24", time_zone="Europe/Berlin")
Order.objects.filter(number="ORD-1002").update(is_copy=True)
EvalCase.objects.create(**own, name="Hello", source="cases: [{name: hello, turns: [{say: Hello}]}]")
WithheldStatement.objects.create(**own, run_id=uuid4(), text="It was delivered.", kind="state", remedy="rendered")
EmailCode.objects.create(**own, address="guest@example.com", digest="0" * 64)
OutgoingMail.objects.create(**own, address="guest@example.com", subject="A reply", body="Grüße")
"""


def main():
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder), SECRET_KEY=FACTS["secret_key"], AI_OPTIONS='{"seconds_per_word": 0}')
        key = site.set_up_demo()
        site.shell(SETTINGS)
        site.manage("run_evals", "--tenant", "demo", "--only", "hello", "--threshold", "0")
        with site.serving(key) as alice:
            first = alice.ask("Where is ORD-1001? Grüße, 🎂")
            alice.put(f"/api/runs/{first.run}/rating", json={"rating": "up", "comment": "Quick"})
            alice.decide(alice.ask("Cancel ORD-1002", first.conversation).approval, True)
            alice.ask("Do you sell zebras?"), alice.ask("I want a person")
            messages = alice.get(f"/api/conversations/{first.conversation}/messages").json()["results"]
        facts = FACTS | {"api_key": key, "conversation": first.conversation, "messages": [m["text"] for m in messages]}
        target = ROOT / f"tests/data/releases/{VERSION}.sql"
        with closing(sqlite3.connect(Path(folder, "data/chatsite.sqlite3"))) as database:
            target.write_text("\n".join(database.iterdump()) + "\n")
        target.with_suffix(".json").write_text(json.dumps(facts, indent=2, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
