from tests.support.clients.api import eventually
from tests.support.fakes.website import Website, plain

QUEUE = """
from agents.knowledge.importing.jobs import queue_refresh
queue_refresh(KnowledgeSource.objects.create(tenant=Tenant.objects.get(slug="demo"), origin={!r}))
"""
EXPIRE_LEASE = """
from django.utils import timezone
print(Job.objects.filter(name="refresh_source").exclude(lease="").update(due_at=timezone.now()))
"""
OUTCOME = "print(KnowledgeSource.objects.get().state, Article.objects.exclude(source='').count())"


def test_a_refresh_goes_on_where_a_killed_server_left_it(install):
    paths = [f"/page{number}" for number in range(8)]
    with Website() as web:
        install.env["ALLOWED_PRIVATE_HOSTS"] = web.host
        web.pages["/robots.txt"] = plain("User-agent: *\nCrawl-delay: 0.4")
        install.shell(QUEUE.format(web.publish(*paths)))
        with install.serving() as client:
            eventually(lambda: web.times_of(paths[1]))
            client.server.kill()
        del web.pages["/robots.txt"]
        assert install.shell(EXPIRE_LEASE) == "1"
        with install.serving():
            eventually(lambda: web.times_of(paths[-1]) and install.shell(OUTCOME) == "done 8")
        assert len(web.times_of("/sitemap.xml")) == len(web.times_of(paths[0])) == 1
